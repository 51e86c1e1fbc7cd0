"""The signals that a handle has received. Handle and condition share them through the store."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from resources.contract import Failure, Store
from resources.values import Values, derived

SUCCESS, FAILURE = "SUCCESS", "FAILURE"
MOST_SIGNALS = 10_000
LARGE = 1024  # characters of JSON
MOST_MIB = 16  # in all of a handle's large signals together


@dataclass(frozen=True)
class Signal:
    status: str
    reason: Any
    data: Any


class Signals:
    """One handle's inbox. Its totals are kept beside it, so that taking a signal reads no earlier one.

    It only points to a large signal. That has a box of its own, where the next one with its id overwrites it.
    """

    def __init__(self, store: Store, handle: str) -> None:
        """`handle` is what `get_resource` gives for it: an id, or a URL that is a secret."""
        self._store = store
        self._box = f"handle:{_digest(handle)}"

    def open(self) -> None:
        self._store.post(self._box, {"opened": True})

    def is_open(self) -> bool:
        return bool(self._store.messages(self._box))

    def close(self) -> None:
        for box in _sizes(self._store.messages(self._box)):
            self._store.empty(box)
            self._store.empty(f"{box}:size")
        self._store.empty(f"{self._box}:totals")
        self._store.empty(self._box)

    def add(self, signal: Values) -> Signal:
        totals = self._totals()
        if totals["messages"] > MOST_SIGNALS:
            raise Failure(f"a handle takes at most {MOST_SIGNALS} signals")
        if len(str(signal.get("id"))) > LARGE:
            raise Failure(f"a signal's id has at most {LARGE} characters")
        name = f"id {signal['id']}" if "id" in signal else f"message {totals['messages']}"
        box, size, large = f"{self._box}:{_digest(name)}", len(json.dumps(signal)), totals["large"]
        replaced = self._store.messages(f"{box}:size")
        if size <= LARGE and not replaced:
            self._store.post(self._box, {"signal": signal})
        elif (large := large + size - sum(earlier["size"] for earlier in replaced)) > MOST_MIB * 2**20:
            raise Failure(f"a handle's signals together may not be larger than the limit of {MOST_MIB} MiB")
        else:
            self._overwrite(box, signal)
            self._overwrite(f"{box}:size", {"size": size})
            heading = {key: signal[key] for key in ("id", "status", "source") if key in signal}
            self._store.post(self._box, {"signal": heading, "box": box, "size": size})
        totals = {"messages": totals["messages"] + 1, "signals": totals["signals"] + 1, "large": large}
        self._overwrite(f"{self._box}:totals", totals)
        return _filled(signal, totals["signals"])

    def sources(self) -> set[Any]:
        """Return the `source` of each signal that is a copy. Of two with one source, only the first counts."""
        return {message["signal"].get("source") for message in self._store.messages(self._box) if "signal" in message}

    def _totals(self) -> Values:
        """Return how many messages and signals there have been, and the size of the large ones that are kept."""
        if kept := self._store.messages(f"{self._box}:totals"):
            return kept[-1]
        messages = self._store.messages(self._box)
        signals = sum("signal" in message for message in messages)
        return {"messages": len(messages), "signals": signals, "large": sum(_sizes(messages).values())}

    def _overwrite(self, box: str, message: Values) -> None:
        self._store.empty(box)
        self._store.post(box, message)

    def spend_failures(self, now: float) -> None:
        """The failures so far have been reported, so a wait that begins after `now` gets a fresh chance."""
        self._store.post(self._box, {"spent": now})

    def by_id(self, wait_began: float, *, whole: bool = True) -> dict[str, Signal]:
        """Return the latest signal with each id, or a number. Unless `whole`, a large one has only its status."""
        latest: dict[str, tuple[Values, int]] = {}
        sources = set()
        for message in self._store.messages(self._box):
            if "signal" in message:
                if (source := message["signal"].get("source")) and source in sources:
                    continue
                sources.add(source)
                number = len(latest) + 1
                while str(number) in latest:
                    number += 1
                given = message["signal"].get("id", number)
                latest[derived(str(given), given)] = message, number
            elif "spent" in message and message["spent"] < wait_began:
                latest = {key: it for key, it in latest.items() if it[0]["signal"].get("status") != FAILURE}
        return {
            key: _filled(self._whole(it) if whole else it["signal"], number) for key, (it, number) in latest.items()
        }

    def _whole(self, message: Values) -> Values:
        apart = self._store.messages(message["box"]) if "box" in message else []
        return apart[-1] if apart else dict(message["signal"])


def _sizes(messages: list[Values]) -> dict[str, int]:
    """Return the size of what is in each large signal's box."""
    return {message["box"]: message["size"] for message in messages if "box" in message}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:48]


def _filled(signal: Values, number: int) -> Signal:
    return Signal(signal.get("status", SUCCESS), signal.get("reason", f"Signal {number} received"), signal.get("data"))
