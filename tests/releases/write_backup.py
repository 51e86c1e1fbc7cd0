"""Has a release write a backup that holds a queued task and its schedules. Its keys protect nothing.

python -m tests.releases.write_backup VERSION CHECKOUT_OF_THAT_VERSION
"""

import sys
import tempfile
from pathlib import Path

from tests.processes.installation import Installation
from tests.processes.templates import NETWORK


def main(version, checkout):
    command = (sys.executable, Path(checkout).resolve() / "manage.py")
    with tempfile.TemporaryDirectory() as folder, Installation(folder, command) as anneal:
        *_, cluster = anneal.in_parts(clusters=1)
        client = anneal.client()
        watched, deleted = client.create("watched", NETWORK), client.create("deleted", NETWORK)
        assert (client.outcome(watched), client.outcome(deleted)) == ("CREATE_COMPLETE", "CREATE_COMPLETE")
        client.heat("PUT", f"{watched}/watch", {"check_minutes": 60})
        client.delete(deleted)
        assert client.outcome(deleted) == "DELETE_COMPLETE"
        cluster.stop()
        client.create("queued", NETWORK)
        anneal.run("backup", Path(__file__).resolve().with_name(f"backup-{version}.tar.gz"))


if __name__ == "__main__":
    main(*sys.argv[1:])
