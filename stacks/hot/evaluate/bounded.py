"""Runs yaql and regular expressions in a separate process, because neither can be interrupted in this one."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from resources.values import has_secret
from stacks.hot.limits import Limits
from stacks.hot.parse.documents import parse_json
from stacks.hot.problems import Misfit, Mistake, TooMuch

_SCRIPT = Path(__file__).with_name("bounded_process.py")
_LONGEST_REMEMBERED = 10_000


class _Process:
    """The child process, shared by all threads. It starts on first use, and again after it has been killed."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[str] | None = None

    def ask(self, question: str) -> str:
        """Sends one line and returns the answer, or "" if the process died first, as it does on a timeout."""
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self.stop()
                self._child = _start()
            assert self._child.stdin and self._child.stdout
            answer = ""
            try:
                with contextlib.suppress(BrokenPipeError):
                    print(question, file=self._child.stdin, flush=True)
                    answer = self._child.stdout.readline()
            finally:
                # An answer that is left unread would be taken for the next question's.
                if not answer.endswith("\n"):
                    answer = ""
                    self.stop()
            return answer

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            with contextlib.suppress(BrokenPipeError), child:
                child.kill()


def _start() -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", str(_SCRIPT)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
        env={name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_", "HOME"))},
    )


_process = _Process()
atexit.register(_process.stop)
os.register_at_fork(after_in_child=_process.forget)


class Bounded:
    """Runs one program's yaql and patterns within its limits. Answers are cached, as a group's members repeat them."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._answers: dict[str, str] = {}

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
        question = json.dumps(asked | bounds)
        line = self._answers.get(question) or _process.ask(question)
        if not line:
            raise TooMuch(f"{what} ran for longer than the limit of {limits.expression_seconds:g} s")
        if len(question) + len(line) <= _LONGEST_REMEMBERED:
            self._answers[question] = line
        try:
            answer = parse_json(line)
        except ValueError:
            raise failure(f"{what} gave something that is not JSON data") from None
        if answer.get("exceeded"):
            raise TooMuch(f"{what} needs more memory than the limit, or more than {limits.yaql_items:,} items")
        if "error" in answer:
            raise failure(f"{what} failed" + ("" if has_secret(asked) else f": {answer['error']}"))
        return answer["value"]
