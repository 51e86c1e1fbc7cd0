import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from stacks.management.remote import add_place, api_from
from stacks.management.terminal import printable


class Command(BaseCommand):
    help = "Set or show how often a stack is checked and who hears of trouble, or a project's defaults for that."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("stack", nargs="?", help="without one, the project's defaults")
        parser.add_argument("--every", type=int, metavar="MINUTES", help="between checks; 0 unsets it")
        parser.add_argument("--webhook", metavar="URL", help="where notices are posted; '' unsets it")
        parser.add_argument("--email", action="append", metavar="ADDRESS", help="repeat it for more; '' unsets them")
        parser.add_argument("--json", action="store_true", help="print JSON, with the webhook's address and secret")
        add_place(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        api, name = api_from(options), options["stack"]
        path = f"{'' if name is None else api.stack(name)}/watch"
        answer = api.get(path)
        given = {"check_minutes": options["every"], "webhook_url": options["webhook"], "emails": options["email"]}
        if any(value is not None for value in given.values()):
            body = {field: answer["watch"][field] if value is None else value for field, value in given.items()}
            body["emails"] = list(filter(None, body["emails"]))
            answer = api.ask("PUT", path, {field: value for field, value in body.items() if value})
        watch, unset = answer["watch"], "none" if name is None else "the project's default"
        lines = [
            f"Minutes between checks: {watch['check_minutes'] or unset}",
            f"Webhook: {'set' if watch['webhook_url'] else unset}",
            f"Email: {', '.join(watch['emails']) or unset}",
        ]
        self.stdout.write(json.dumps(answer, indent=2) if options["json"] else printable(lines))
