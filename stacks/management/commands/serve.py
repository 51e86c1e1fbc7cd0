from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from stacks.management import database, home, servers
from stacks.management.stopping import stop_request


class Command(BaseCommand):
    help = "Serve only the dashboard and the API. Any number may run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        servers.add_address(parser, servers.SITE_PORT)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        stopping = stop_request()
        with home.in_use(), servers.listen(host, port) as listener:
            database.require_ready()
            with servers.site(listener, host) as url:
                self.stdout.write(f"Serving {url}")
                self.stdout.flush()
                stopping.wait()
