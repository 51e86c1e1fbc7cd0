import json

from stacks.models import Stack
from tests.fixtures.heat import NETWORK, blocked


def test_it_lists_previews_and_imports(run, project, heat, cloud, tmp_path):
    template = NETWORK + "parameters: {word: {type: string, hidden: true}}"
    _, subnet, _ = blocked(heat, cloud, template, environment={"parameters": {"word": "sesame42"}}, hidden=["word"])
    (secrets := tmp_path / "secrets.yaml").write_text("parameters: {word: sesame42}")
    assert "UPDATE_FAILED       shop" in run("import_heat", "--heat-url", heat.url)[1]

    command = ("import_heat", "shop", "--heat-url", heat.url)
    assert run(*command, "--yes") == (1, "Stack shop cannot be imported like this.")
    code, shown = run(*command, "-e", str(secrets))
    assert (code, Stack.objects.count()) == (0, 0)
    assert f"retired     subnet (OS::Neutron::Subnet) {subnet} healthy" in shown

    _, said = run(*command, "-e", str(secrets), "--json", *shown.split()[-3:])
    assert json.loads(said)["imported"]["status"] == Stack.objects.get().full_status == "UPDATE_FAILED"
    assert "sesame42" not in shown + said


def test_a_file_that_cannot_be_read(run, project, heat, tmp_path):
    assert run("import_heat", "shop", "--heat-url", heat.url, "-e", str(tmp_path / "none"))[0] == 2
