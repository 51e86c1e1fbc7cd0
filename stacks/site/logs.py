"""Formats log lines: adds the id of the running operation, and masks credentials in URLs."""

import logging
import re
import sys

from resources.values import MASK

CREDENTIAL = re.compile(r"(/guest/\w+/)[^\s'\"]+|(://[^\s/:@]*:)[^\s/@]+(?=@)")


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s[%(process)d]%(operation)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        # Logging starts before models can be imported, so the engine is not imported here. Until it is, none runs.
        in_hand = getattr(sys.modules.get("stacks.engine.task"), "operation_in_hand", None)
        operation = in_hand.get(None) if in_hand else None
        record.operation = f" operation={operation}" if operation else ""
        return CREDENTIAL.sub(lambda found: (found[1] or found[2]) + MASK, super().format(record))
