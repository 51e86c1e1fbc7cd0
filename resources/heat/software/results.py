"""What a server reports when it has applied a config."""

from dataclasses import replace

from resources.contract import Config, Deployment
from resources.values import Values, derived

IN_PROGRESS, COMPLETE, FAILED = "IN_PROGRESS", "COMPLETE", "FAILED"
STANDARD_OUTPUTS = ("deploy_stdout", "deploy_stderr", "deploy_status_code")


def with_result(deployment: Deployment, config: Config, result: Values) -> Deployment:
    """Keeps the declared outputs. Those that an earlier action sent and this one does not stay as they were."""
    sent = [output for output in config.outputs if output["name"] in result]
    outputs = {
        **(deployment.output_values or {}),
        **{output["name"]: result[output["name"]] for output in sent},
        **{name: result.get(name) for name in STANDARD_OUTPUTS},
    }
    problems = [f"{output['name']} : {result[output['name']]}" for output in sent if output.get("error_output")]
    if (code := result.get("deploy_status_code")) and str(code) != "0":
        problems.insert(0, f"deploy_status_code : Deployment exited with non-zero status code: {code}")
    status, reason = (FAILED, derived(", ".join(problems), result)) if problems else (COMPLETE, "Outputs received")
    return replace(deployment, status=status, status_reason=reason, output_values=outputs)
