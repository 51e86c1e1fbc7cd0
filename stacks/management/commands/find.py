import json
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from stacks.management.remote import CloudApi, Data, add_place, api_from
from stacks.management.terminal import printable
from stacks.operations.finding import MOST_HITS, USUAL_HITS


class Command(BaseCommand):
    help = "Find the stack and path of an id, name, IP address, image, flavor, type or template file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("text", help="what to look for, or the start of it")
        add_place(parser)
        parser.add_argument(
            "--also", action="append", default=[], metavar="CLOUD", help="search this entry of clouds.yaml too"
        )
        limits = f"the most hits from each cloud, up to {MOST_HITS} (default: %(default)s)"
        parser.add_argument("--limit", type=int, default=USUAL_HITS, metavar="N", help=limits)
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        query = {"text": options["text"], "limit": options["limit"]}
        answers = [api_from(options).get("/find", **query, project=options["project"])]
        answers += [CloudApi(cloud).get("/find", **query) for cloud in options["also"]]
        hits = list({json.dumps(hit): hit for answer in answers for hit in answer["hits"]}.values())
        more = any(answer["more"] for answer in answers)
        if options["json"]:
            self.stdout.write(json.dumps({"hits": hits, "more": more}, indent=2))
        else:
            ending = ["There may be more. Type more of it, or raise --limit."] if more else []
            self.stdout.write(printable([*_table(hits), *ending] or ["No stack has anything that matches."]))
        if not hits:
            sys.exit(1)


def _table(hits: list[Data]) -> list[str]:
    rows = [
        (hit["project_name"], hit["stack_name"], hit["path"] or "-", hit["type_name"] or "stack", _match(hit))
        for hit in hits
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _match(hit: Data) -> str:
    state = "" if hit["state"] in ("", "current") else f" ({hit['state']})"
    return f"{hit['field']} {hit['value']}{state}"
