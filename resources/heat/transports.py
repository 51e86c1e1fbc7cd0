"""The ways in which a template may ask a guest to talk back. One URL per resource serves them all."""

from dataclasses import dataclass
from typing import Any

from resources.schema import Flaw, Text, Where

SIGNAL_TRANSPORTS = ("CFN_SIGNAL", "TEMP_URL_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL")


@dataclass(frozen=True, kw_only=True)
class Transport(Text):
    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        if str(value).startswith("ZAQAR_"):
            raise ValueError(f"is not supported: there are no Zaqar queues. Use {self.default}")
        return super().convert(value, where, flaws)
