import gzip
import lzma
import tarfile
from pathlib import Path

import pytest

from tests.processes.installation import Installation
from tests.processes.templates import NETWORK, SERVER

pytestmark = pytest.mark.process
USERS = """
from stacks.engine.state.owners import users_of
print([row.stack.name for rows in users_of(Project.objects.get(name="demo"), ["%s"]).values() for row in rows])
"""


def upgrade_in_place(anneal, archive):
    with tarfile.open(archive) as home:
        home.extraction_filter = getattr(tarfile, "data_filter", None)  # Python has it from 3.11.4
        home.extractall(anneal.home)


def restore_as_backup(anneal, archive):
    """A backup is a tar of the same three files, compressed with gzip."""
    backup = anneal.folder / "backup.tar.gz"
    backup.write_bytes(gzip.compress(lzma.decompress(archive.read_bytes())))
    anneal.run("restore", backup)


HOMES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))
# The oldest home goes through every migration, so it alone is also restored as a backup.
WAYS_IN = [*((home, upgrade_in_place) for home in HOMES), (HOMES[0], restore_as_backup)]


@pytest.mark.parametrize(("archive", "bring_in"), WAYS_IN, ids=lambda each: getattr(each, "name", None))
def test_the_stacks_of_an_earlier_release_open_update_and_delete(archive, bring_in, tmp_path):
    with Installation(tmp_path) as anneal:
        bring_in(anneal, archive)
        anneal.up()
        client = anneal.client()
        stacks = {
            s["stack_name"]: f"/stacks/{s['stack_name']}/{s['id']}" for s in client.heat("GET", "/stacks")["stacks"]
        }
        outputs = client.heat("GET", stacks["nested"])["stack"]["outputs"]
        assert "open-sesame" in [output["output_value"] for output in outputs]

        network = client.heat("GET", f"{stacks['sound']}/resources/network")["resource"]["physical_resource_id"]
        assert "sound" in anneal.run("shell", "--command", USERS % network).stdout
        [hit] = client.heat("GET", f"/find?text={network}")["hits"]
        assert (hit["stack_name"], hit["path"]) == ("sound", "network")

        version = int(archive.name.removeprefix("format-").partition(".")[0])
        if version >= 3:
            assert client.heat("GET", f"{stacks['sound']}/healing")["healing"]["enabled"]
            assert client.heat("GET", "/plans/1")["stored_plan"]["parameters"][0]["new"] == "10.0.0.0/23"
            assert "subnet" in str(client.heat("GET", "/rollouts/1/preview"))

        before = ids(client)
        for name in ("sound", "nested"):
            client.heat("PATCH", stacks[name], {"converge": True})
            assert client.outcome(stacks[name]) == "UPDATE_COMPLETE"
        assert (ids(client), client.heat("GET", stacks["nested"])["stack"]["outputs"]) == (before, outputs)

        group = client.heat("GET", f"{stacks['nested']}/resources/group")["resource"]
        members = client.heat("GET", f"/stacks/{group['physical_resource_id']}/resources")["resources"]
        refs, member_ids = group["attributes"]["refs"], [member["physical_resource_id"] for member in members]
        assert [ref.rpartition("/")[2] if version >= 3 else ref for ref in refs] == member_ids  # ARNs came with 3

        client.update(stacks["broken"], SERVER)
        assert client.outcome(stacks["broken"]) == "UPDATE_COMPLETE"
        assert ids(client)["server"] == before["server"]
        client.update(stacks["waiting"], NETWORK)
        assert client.outcome(stacks["waiting"]) == "UPDATE_COMPLETE"

        [junk] = client.sandbox("GET", "/network/v2.0/ports?name=JUNK")["ports"]
        client.sandbox("DELETE", f"/network/v2.0/ports/{junk['id']}")
        for stack in stacks.values():
            client.delete(stack)
            assert client.outcome(stack) == "DELETE_COMPLETE"
        assert client.things() == {}


def ids(client):
    return {kind: sorted(thing["id"] for thing in things) for kind, things in client.things().items()}
