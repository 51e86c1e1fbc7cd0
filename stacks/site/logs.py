"""Log lines name the operation in hand, and hold no credential that travels in an address."""

import logging
import re
import sys

from resources.values import MASK

CREDENTIAL = re.compile(r"(/guest/\w+/)[^\s'\"]+|(://[^\s/:@]*:)[^\s/@]+(?=@)")


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s[%(process)d]%(operation)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        # Logging starts before the models may be imported, and until the engine is there is no operation.
        in_hand = getattr(sys.modules.get("stacks.engine.task"), "operation_in_hand", None)
        operation = in_hand.get(None) if in_hand else None
        record.operation = f" operation={operation}" if operation else ""
        return CREDENTIAL.sub(lambda found: (found[1] or found[2]) + MASK, super().format(record))
