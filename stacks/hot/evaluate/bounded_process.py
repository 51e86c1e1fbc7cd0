"""The process that runs a template's yaql and regular expressions. It is a script, and imports nothing of Anneal.

Each line in is a question. Each line out is the processor time that it took, a space, and its answer.
The kernel ends the process if one takes too long.
"""

import collections.abc  # yaql uses it without importing it
import contextlib
import functools
import json
import re
import resource
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

MEMORY = 512 * 1024 * 1024


@functools.cache
def _yaql(items: int, size: int) -> tuple[Any, Any]:
    import yaql

    options = {"yaql.limitIterators": items, "yaql.memoryQuota": size, "yaql.convertSetsToLists": True}
    return yaql.YaqlFactory().create(options), yaql.create_context()


def _prepare(question: dict[str, Any]) -> Callable[[], Any]:
    if "pattern" in question:
        return lambda: bool((m := re.match(question["pattern"], question["text"])) and m.end() == len(question["text"]))
    parse, context = _yaql(question["items"], question["size"])
    if "data" not in question:
        return lambda: parse(question["yaql"]) is not None
    return lambda: parse(question["yaql"]).evaluate({"data": question["data"]}, context.create_child_context())


def _as_json(value: Any) -> Any:
    return list(value) if isinstance(value, collections.abc.Set) else str(value)


def _answer(work: Callable[[], Any], question: dict[str, Any]) -> str:
    signal.setitimer(signal.ITIMER_PROF, question["seconds"])
    try:
        answer = json.dumps({"value": work()}, default=_as_json, allow_nan=False)
        return answer if len(answer) <= question["size"] else json.dumps({"exceeded": True})
    except Exception as error:
        limited = type(error).__name__ in ("MemoryError", "MemoryQuotaExceededException", "CollectionTooLargeException")
        return json.dumps({"error": str(error)[:300] or type(error).__name__, "exceeded": limited})
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _timed_answer(question: dict[str, Any]) -> str:
    work = _prepare(question)
    began = time.process_time()
    answer = _answer(work, question)
    return f"{time.process_time() - began:.3f} {answer}"


if __name__ == "__main__":
    with contextlib.suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    for line in sys.stdin:
        print(_timed_answer(json.loads(line)), flush=True)
