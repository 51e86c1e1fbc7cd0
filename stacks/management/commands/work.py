from contextlib import closing
from typing import Any

from django.core.management import BaseCommand

from stacks.management import database, home
from stacks.management.stopping import stop_request
from stacks.operations import notices
from stacks.operations.rollouts.runner import rolling_out
from stacks.worker.supervisor import Supervisor


class Command(BaseCommand):
    help = "Run only a supervised cluster of workers, with notices and rollouts. Any number may run."

    def handle(self, *args: Any, **options: Any) -> None:
        stopping = stop_request()
        with home.in_use():
            database.require_ready()
            with notices.sending(), rolling_out(), closing(Supervisor()) as supervisor:
                self.stdout.write("Working")
                self.stdout.flush()
                supervisor.run(stopping)
