"""Runs yaql and regular expressions in a separate process, because neither can be interrupted in this one."""

import hashlib
import json
from typing import Any

from resources.values import has_secret
from stacks.hot.evaluate.asker import Asker
from stacks.hot.evaluate.bounded_pool import pool
from stacks.hot.limits import Limits
from stacks.hot.parse.documents import parse_json
from stacks.hot.problems import Misfit, Mistake, TooMuch

_LONGEST_REMEMBERED = 10_000


class Bounded:
    """Runs one program's yaql and patterns within its limits. Answers are cached, as a group's members repeat them."""

    def __init__(self, limits: Limits, asker: Asker) -> None:
        self._limits = limits
        self._asker = asker

    def matches(self, pattern: str, text: str) -> bool:
        return bool(self._ask("the pattern", Mistake, pattern=pattern, text=text))

    def check_yaql(self, expression: str) -> None:
        self._ask("the yaql expression", Mistake, yaql=expression)

    def yaql(self, expression: str, data: Any) -> Any:
        self.check_yaql(expression)
        return self._ask("the yaql expression", Misfit, yaql=expression, data=data)

    def _ask(self, what: str, failure: type[Mistake], **asked: Any) -> Any:
        limits = self._limits
        bounds = {"seconds": limits.expression_seconds, "items": limits.yaql_items, "size": limits.value_size}
        line = self._line(json.dumps(asked | bounds))
        if not line:
            raise TooMuch(f"{what} ran for longer than the limit of {limits.expression_seconds:g} s")
        try:
            answer = parse_json(line)
        except ValueError:
            raise failure(f"{what} gave something that is not JSON data") from None
        if answer.get("exceeded"):
            raise TooMuch(f"{what} needs more memory than the limit, or more than {limits.yaql_items:,} items")
        if "error" in answer:
            raise failure(f"{what} failed" + ("" if has_secret(asked) else f": {answer['error']}"))
        return answer["value"]

    def _line(self, question: str) -> str:
        """Returns the answer as JSON, or "" if its time ran out."""
        asker, key = self._asker, hashlib.sha256(question.encode()).digest()
        if key in asker.answers:
            return asker.answers[key]
        asker.require_time(self._limits)
        seconds, _, line = asker.wait_for(pool.ask(asker.project_id, question)).partition(" ")
        asker.spend(float(seconds or self._limits.expression_seconds))
        if len(line) <= _LONGEST_REMEMBERED:
            asker.answers[key] = line
        return line
