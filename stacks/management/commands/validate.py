import json
import sys
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management import BaseCommand

from stacks.engine.evaluate.programs import load_program
from stacks.hot import Identity, Invalid, Problem, validate
from stacks.management.sources import add_source, source_from
from stacks.management.terminal import printable

ANY_STACK = Identity("stack", "00000000-0000-0000-0000-000000000000", "0" * 32)


class Command(BaseCommand):
    help = "Check a template, with no home, database or cloud.\nExits with 0 if it is valid, 1 if not, 2 if unreadable."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_source(parser)
        parser.add_argument("--complete", action="store_true", help="every parameter must have its value")
        parser.add_argument("--strict", action="store_true", help="a warning fails too")

    def handle(self, *args: Any, **options: Any) -> None:
        errors, warnings = _problems(options)
        valid = not errors and not (options["strict"] and warnings)
        if options["json"]:
            problems = [asdict(problem) for problem in (*errors, *warnings)]
            self.stdout.write(json.dumps({"valid": valid, "problems": problems}, indent=2))
        else:
            lines = [*map(str, errors), *(f"{warning} (warning)" for warning in warnings)]
            self.stdout.write(printable([*lines, f"{options['template']} is {'valid' if valid else 'not valid'}."]))
        if not valid:
            sys.exit(1)


def _problems(options: dict[str, Any]) -> tuple[list[Problem], list[Problem]]:
    try:
        program = load_program(source_from(options))
        report = validate(program, ANY_STACK, require_parameters=options["complete"], judge_values=True)
    except Invalid as error:
        return error.problems, []
    return report.problems, report.warnings
