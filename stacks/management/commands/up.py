from argparse import ArgumentParser
from contextlib import ExitStack, closing
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from stacks.management import home, servers
from stacks.management.commands.setup import set_up
from stacks.management.stopping import stop_request
from stacks.operations import notices
from stacks.operations.rollouts.runner import rolling_out
from stacks.worker.supervisor import Supervisor


class Command(BaseCommand):
    help = "Start everything: the dashboard and API, the workers and the sandbox cloud."

    def add_arguments(self, parser: ArgumentParser) -> None:
        servers.add_address(parser, servers.SITE_PORT)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        stopping = stop_request()
        with ExitStack() as running:
            running.enter_context(home.sole_sandbox())
            running.enter_context(home.in_use())
            listener = running.enter_context(servers.listen(host, port))
            signing_in = set_up()
            running.enter_context(servers.sandbox(servers.listen_for_sandbox()))
            url = running.enter_context(servers.site(listener, host))
            running.enter_context(notices.sending())
            running.enter_context(rolling_out())
            supervisor = running.enter_context(closing(Supervisor()))  # last, so that it drains while the rest serves
            self.stdout.write(f"Anneal is running at {url}\n{signing_in}")
            self.stdout.write(f"Its data is in {settings.ANNEAL_HOME}. Ctrl-C stops it.")
            self.stdout.flush()
            supervisor.run(stopping)
