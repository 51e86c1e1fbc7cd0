"""The scenarios. Each boots one guest, and judges by what is found in it and by the stack's state."""

import json

CLOUD_INIT_ERRORS = "grep -o '\"errors\": .*' /var/lib/cloud/data/result.json"
NO_ERRORS = '"errors": []'
PROVISIONED = "ls /var/lib/heat-cfntools | grep provision"


def raw(trial):
    """RAW user data signals with curl_cli, and makes the machine a DeployedServer."""
    trial.boot("raw.yaml")
    trial.expect_printed("cloud-init has no errors", CLOUD_INIT_ERRORS, NO_ERRORS)
    trial.expect_printed("the script ran", "cat /root/ran", "héllo")
    trial.expect_status("curl_cli ends the wait, and a DeployedServer answers", "CREATE_COMPLETE")
    outputs = trial.outputs()
    trial.expect("the signals' data arrives", json.loads(outputs["signals"]), {"1": None, "named": "héllo"})
    trial.expect("the deployment ran in this guest", outputs["stdout"], "héllo\n")


def cfntools_script(trial):
    """An AWS::EC2::Instance runs cfn-init and cfn-signal from /opt/aws/bin."""
    trial.boot("cfntools_script.yaml")
    trial.expect_printed("cloud-init has no errors", CLOUD_INIT_ERRORS, NO_ERRORS)
    trial.expect_printed("the script's output is logged", "grep ^said /var/log/heat-provision.log", "said héllo")
    trial.expect_printed("cfn-init applied the metadata", "cat /root/from-metadata", "written by cfn-init")
    trial.expect_printed("provisioning is marked as finished", PROVISIONED, "provision-finished")
    trial.expect_printed("ec2-user may use sudo", "sudo -u ec2-user sudo -n whoami 2>/dev/null", "root")
    trial.expect_status("cfn-signal ends the wait", "CREATE_COMPLETE")
    trial.expect("the signal's data arrives", json.loads(trial.outputs()["Signals"]), {"guest": "all done"})


def cfntools_text(trial):
    """HEAT_CFNTOOLS user data without #!, here a cloud-config, is saved. Neither a shell nor cloud-init runs it."""
    trial.boot("cfntools_text.yaml")
    trial.expect_printed("cloud-init has no errors", CLOUD_INIT_ERRORS, NO_ERRORS)
    trial.expect_printed("it was saved", "head -1 /var/lib/heat-cfntools/cfn-userdata", "#cloud-config")
    trial.expect_printed("nothing ran", "ls /root", "")
    trial.expect_printed("the log says why", "grep -c 'was not run' /var/log/heat-provision.log", "1")
    trial.expect_printed("the links are made", "readlink /opt/aws/bin/cfn-init", "/usr/bin/cfn-init")
    trial.expect_status("the stack is complete", "CREATE_COMPLETE")


def software_config(trial):
    """SOFTWARE_CONFIG with a multipart, and deployments through every action and every signal transport."""
    trial.boot("software_config.yaml", word="one")
    _expect_booted_from_multipart(trial)
    trial.expect_status("the deployments are created", "CREATE_COMPLETE")
    _expect_deployed(trial, "CREATE", "one")

    trial.update(word="bad")
    trial.expect_status("a script that exits with 3 fails the update", "UPDATE_FAILED")
    trial.expect("the reason has the status", "status code: 3" in trial.shown()["stack_status_reason"], True)
    _expect_runs(trial, "CFN_SIGNAL", "UPDATE bad")
    trial.update(word="two")
    trial.expect_status("the next update mends it", "UPDATE_COMPLETE")
    _expect_deployed(trial, "UPDATE", "two")

    for action in ("SUSPEND", "RESUME"):
        trial.act(action.lower())
        trial.expect_status(f"{action} ends", f"{action}_COMPLETE")
        _expect_runs(trial, "CFN_SIGNAL", f"{action} two")

    trial.client.delete(trial.stack)
    trial.expect_status("the stack is deleted", "DELETE_COMPLETE")
    for deployment in ("CFN_SIGNAL", "TEMP_URL_SIGNAL", "HEAT_SIGNAL", "component"):
        _expect_runs(trial, deployment, "DELETE two")
    trial.expect_printed("nothing else ran", "ls /root | grep runs-", "")


def _expect_booted_from_multipart(trial):
    trial.expect_printed("cloud-init has no errors", CLOUD_INIT_ERRORS, NO_ERRORS)
    trial.expect_printed("it came compressed", "head -c2 /var/lib/cloud/instance/user-data.txt | od -An -tx1", "1f 8b")
    trial.expect_printed("the CloudConfig is applied", "cat /root/written /root/ran", "héllo\nruncmd")
    trial.expect_printed("the written cloud-config is applied", "cat /root/booted", "héllo €")
    trial.expect_printed("the scripts ran in order", "cat /root/parts", "first é\nsecond\nthird é €\nfourth é")
    trial.expect_printed("the admin_user may use sudo", "sudo -u keeper sudo -n whoami 2>/dev/null", "root")
    trial.expect_printed("the links are made", "readlink /opt/aws/bin/cfn-signal", "/usr/bin/cfn-signal")
    instance = json.loads(trial.guest.run("cat /run/cloud-init/instance-data.json"))
    trial.expect("the server's metadata arrives", instance["ds"]["meta_data"]["meta"], {"role": "café"})


def _expect_deployed(trial, action, word):
    for transport in ("CFN_SIGNAL", "TEMP_URL_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL", "component"):
        _expect_runs(trial, transport, f"{action} {word}")
    trial.expect("the structured config has its input", json.loads(trial.guest.run("cat /root/data")), {"word": word})
    result = f'{word} 8080 ["a", "b"] $HOME\'s "é"'
    wanted = {"results": [result] * 3, "streams": [f"out {word}\n", f"err {word}\n", 0]}
    trial.expect("the outputs come back", trial.outputs(), wanted)


def _expect_runs(trial, deployment, run):
    """Checks what the deployment's script has noted since the last look, so that a second run shows too."""
    notes = f"/root/runs-{deployment}"
    trial.expect_printed(f"{deployment} ran {run}", f"cat {notes} && rm {notes}", run)


SCENARIOS = {scenario.__name__: scenario for scenario in (cfntools_text, cfntools_script, raw, software_config)}
