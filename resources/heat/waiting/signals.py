"""The signals that a handle has received. Handle and condition share them through the store."""

import hashlib
from dataclasses import dataclass
from typing import Any

from resources.contract import Failure, Store
from resources.values import Values

SUCCESS, FAILURE = "SUCCESS", "FAILURE"
MOST_SIGNALS = 10_000


@dataclass(frozen=True)
class Signal:
    status: str
    reason: Any
    data: Any


class Signals:
    def __init__(self, store: Store, handle: str) -> None:
        """`handle` is what `get_resource` gives for it: an id, or a URL that is a secret."""
        self._store = store
        self._box = f"handle:{hashlib.sha256(handle.encode()).hexdigest()[:48]}"

    def open(self) -> None:
        self._store.post(self._box, {"opened": True})

    def is_open(self) -> bool:
        return bool(self._store.messages(self._box))

    def close(self) -> None:
        self._store.empty(self._box)

    def add(self, signal: Values) -> Signal:
        messages = self._store.messages(self._box)
        if len(messages) > MOST_SIGNALS:
            raise Failure(f"a handle takes at most {MOST_SIGNALS} signals")
        self._store.post(self._box, {"signal": signal})
        return _filled(signal, sum("signal" in message for message in messages) + 1)

    def spend_failures(self, now: float) -> None:
        """The failures so far have been reported, so a wait that begins after `now` gets a fresh chance."""
        self._store.post(self._box, {"spent": now})

    def by_id(self, wait_began: float) -> dict[str, Signal]:
        """The latest signal with each id. One that gave no id is numbered."""
        signals: dict[str, Signal] = {}
        for message in self._store.messages(self._box):
            if "signal" in message:
                number = len(signals) + 1
                while str(number) in signals:
                    number += 1
                signals[str(message["signal"].get("id", number))] = _filled(message["signal"], number)
            elif "spent" in message and message["spent"] < wait_began:
                signals = {key: signal for key, signal in signals.items() if signal.status == SUCCESS}
        return signals


def _filled(signal: Values, number: int) -> Signal:
    return Signal(signal.get("status", SUCCESS), signal.get("reason", f"Signal {number} received"), signal.get("data"))
