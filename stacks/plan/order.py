"""The order in which records are deleted: backward over their recorded edges, through the whole tree.

Each record has a *start* and an *end*. If A needs B, then B starts after A ends. A container starts before its
members and ends after them, so its edges cover everything in it without being stored per pair. Records that stay are
passed through, which keeps the order of what lies on either side of them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from stacks.plan.paths import ancestors, parent_of
from stacks.plan.record import Record

Node = tuple[str, bool]  # a record's id, and whether this is its end


def bearing_on(records: list[Record], chosen: Collection[str]) -> list[Record]:
    """The chosen records, those at either end of an edge, and the containers around them. No other holds any back."""
    ends = {need for record in records for need in (*record.needs, *(record.needed or ()))}
    bearing = {r.id: r.path for r in records if r.id in chosen or r.needs or r.needed or r.id in ends}
    if len(bearing) == len(records):
        return records
    around = {above for path in bearing.values() for above in ancestors(path)}
    return [record for record in records if record.id in bearing or record.path in around]


class Order:
    """Hands out records as they become free. With `forward`, dependencies come first instead."""

    def __init__(self, records: Iterable[Record], *, forward: bool = False) -> None:
        self._records = {record.id: record for record in records}
        self._after: dict[Node, list[Node]] = defaultdict(list)
        self._waits: dict[Node, set[Node]] = {(id_, end): set() for id_ in self._records for end in (False, True)}
        self._recent: list[tuple[Node, Node]] = []
        self._link_all(forward)
        self._free = [node for node, waits in self._waits.items() if not waits]

    def take(self) -> list[Record]:
        """The records that nothing holds back any longer. Call `done` for each."""
        taken = []
        while self._free:
            node = self._free.pop()
            if self._waits.pop(node, None) is None:
                continue
            if node[1]:
                taken.append(self._records[node[0]])
            else:
                self._passed(node)
        return taken

    def done(self, record_id: str) -> None:
        self._passed((record_id, True))

    def break_cycle(self) -> bool:
        """When nothing is free or running and nothing has failed, what is left waits in a circle. False if none is."""
        if not self._waits:
            return False
        # What is being deleted was built under the older edges, so the newer ones give way first.
        while self._recent:
            self._unlink(*self._recent.pop())
        if not self._free:
            self._unlink(*self._edge_in_cycle())
        return True

    def _edge_in_cycle(self) -> tuple[Node, Node]:
        trail: dict[Node, Node] = {}
        node = next(iter(self._waits))
        while node not in trail:
            trail[node] = min(self._waits[node])
            node = trail[node]
        while node[1] or not trail[node][1]:  # move on to a dependency; the other edges hold containers together
            node = trail[node]
        return trail[node], node

    def _link_all(self, forward: bool) -> None:
        containers = defaultdict(list)
        for record in self._records.values():
            if record.container:
                containers[record.path].append(record.id)
        for record in self._records.values():
            start, end = (record.id, False), (record.id, True)
            self._link(start, end)
            for parent in containers.get(parent_of(record.path), ()):
                self._link((parent, False), start)
                self._link(end, (parent, True))
            for need in {*record.needs, *(record.needed or ())}:
                if need in self._records:
                    edge = ((need, True), start) if forward else (end, (need, False))
                    self._link(*edge)
                    if record.needed is not None and need not in record.needed:
                        self._recent.append(edge)

    def _link(self, first: Node, then: Node) -> None:
        self._after[first].append(then)
        self._waits[then].add(first)

    def _unlink(self, first: Node, then: Node) -> None:
        if (waits := self._waits.get(then)) and first in waits:
            waits.remove(first)
            if not waits:
                self._free.append(then)

    def _passed(self, node: Node) -> None:
        for then in self._after.pop(node, ()):
            self._unlink(node, then)
