"""Runs a command beside a new `anneal up`, with OS_CLOUD pointing at it.

python -m tests.processes.beside COMMAND...

In the command, {url} stands for the address of the site, and {pid} for the process from which all of Anneal's descend.
"""

import os
import subprocess
import sys
import tempfile

from tests.processes.installation import Installation


def main():
    with tempfile.TemporaryDirectory(prefix="anneal-") as folder, Installation(folder) as anneal:
        up = anneal.up()
        cloud = {
            "OS_CLOUD": "anneal",
            "OS_ADMIN_CLOUD": "anneal-admin",
            "OS_CLIENT_CONFIG_FILE": str(anneal.clouds_yaml),
        }
        command = [word.replace("{url}", anneal.url).replace("{pid}", str(up.process.pid)) for word in sys.argv[1:]]
        if code := subprocess.run(command, env={**os.environ, **cloud}).returncode:
            print(up.log.read_text()[-20_000:], file=sys.stderr)
        return code


if __name__ == "__main__":
    sys.exit(main())
