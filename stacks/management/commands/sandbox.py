from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from stacks.management import database, home, servers
from stacks.management.stopping import stop_request


class Command(BaseCommand):
    help = "Serve only the sandbox cloud, beside `serve` and `work`. One may run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        servers.add_address(parser, servers.SITE_PORT + 1)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        stopping = stop_request()
        with home.sole_sandbox(), home.in_use(), servers.listen(host, port) as listener:
            database.require_ready()
            with servers.sandbox(listener, host) as url:
                self.stdout.write(f"The sandbox is at {url}")
                self.stdout.flush()
                stopping.wait()
