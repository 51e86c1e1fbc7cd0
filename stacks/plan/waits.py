"""Which path waits for which. Every wait names its target, so a cycle is found as soon as it closes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from stacks.plan.dispositions import Disposition, Dispositions
from stacks.plan.paths import ancestors, join, name_of, parent_of
from stacks.plan.record import Record


@dataclass
class Wait:
    """A step waits until the disposition of a record that is in its way is no longer `since`."""

    holder: Record
    since: Disposition
    breakable: bool  # the step has a way on without waiting, as when the holder can release its claim
    in_cycle: bool = False  # the step has been chosen to stop waiting


class Waits:
    def __init__(self, dispositions: Dispositions) -> None:
        self._dispositions = dispositions
        self._waits: dict[str, Wait] = {}
        self.needs: dict[str, Mapping[str, Collection[str]]] = {}  # by container: the siblings that each member needs

    def add(self, path: str, holder: Record, *, breakable: bool) -> Wait:
        """Note a wait. In each cycle that it closes, one wait is marked: a breakable one, if there is any."""
        wait = self._waits[path] = Wait(holder, self._dispositions.of(holder), breakable)
        while not wait.in_cycle and (cycle := self._cycle_through(path)):
            next((other for other in cycle if other.breakable), wait).in_cycle = True
        return wait

    def remove(self, path: str) -> None:
        self._waits.pop(path, None)

    def is_over(self, wait: Wait) -> bool:
        return wait.in_cycle or self._dispositions.of(wait.holder) is not wait.since

    def _cycle_through(self, start: str) -> list[Wait]:
        """Return the waits on a way from a path back to itself, its own first; none if there is no such way."""
        ways: list[tuple[str, list[Wait]]] = [(self._step_for(self._waits[start].holder), [self._waits[start]])]
        seen = set()
        while ways:
            path, waits = ways.pop()
            if path == start:
                return waits
            if path in seen or path in self._dispositions.built or path in self._dispositions.stopped:
                continue
            seen.add(path)
            ways += ((other, waits) for other in self._needed_by(path))
            if (wait := self._waits.get(path)) and not self.is_over(wait):
                ways.append((self._step_for(wait.holder), [*waits, wait]))
        return []

    def _needed_by(self, path: str) -> Iterator[str]:
        """Yield the siblings that a path depends on and, if it is a container, its members."""
        parent = parent_of(path)
        yield from (join(parent, name) for name in self.needs.get(parent, {}).get(name_of(path), ()))
        yield from (join(path, name) for name in self.needs.get(path, ()))

    def _step_for(self, record: Record) -> str:
        """Return the record's path or, until the walk has reached that, the nearest container that it has."""
        around = (record.path, *ancestors(record.path))
        return next((path for path in around if name_of(path) in self.needs.get(parent_of(path), ())), record.path)
