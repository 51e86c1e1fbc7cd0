"""What the offers and the advice of a diagnosis are chosen by: the verdict, and what follows from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from resources.values import leaves
from stacks.engine.lifecycle.start import target_of
from stacks.engine.state.declarations import lives_outside
from stacks.engine.state.ledger import Ledger
from stacks.hot import Invalid
from stacks.models import Operation, Stack, records_of
from stacks.models.verdict import standing_repairs
from stacks.operations.repairs.advice import Advice, advice_on, advice_on_causes, advice_on_skips
from stacks.operations.stacks.verdicts import whole_verdict
from stacks.plan.cause import Cause
from stacks.plan.record import Record, State, Verb
from stacks.plan.relations import is_link
from stacks.plan.verdict import Condition, Verdict

_PAUSED = Advice("Part of the stack may be suspended. Deal with the cause, and then resume it.")
_UNLOADABLE = Advice("The stack's template can no longer be loaded. Update it with one that can.", True, stops=True)
_FOR_ACTION: dict[str, Advice] = {
    Verb.SUSPEND: _PAUSED,
    Verb.RESUME: _PAUSED,
    Verb.SNAPSHOT: Advice("The stack itself is as it was. Deal with the cause and try again. A check clears this."),
}


@dataclass
class Situation:
    stack: Stack
    verdict: Verdict
    records: list[Record]  # none while an operation runs, as they say nothing yet
    above: tuple[str, ...] = ()  # the ids of the stacks on whose behalf this one is looked at

    @property
    def failure(self) -> Operation | None:
        """The change that left the stack between revisions."""
        return None if self.stack.busy else self.stack.failure

    @property
    def stalled(self) -> bool:
        return self.verdict.condition is Condition.STALLED

    @property
    def causes(self) -> tuple[Cause, ...]:
        return tuple(self.verdict.setback.causes) if self.verdict.setback else ()

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.records)

    @cached_property
    def repairs(self) -> list[Operation]:
        """The repairs that stand, the latest first."""
        return [] if self.stack.busy else list(standing_repairs(self.stack))

    @cached_property
    def unhealthy(self) -> list[Record]:
        paths = (ailment.path for ailment in self.verdict.ailments if ailment.condition is not Condition.UNSETTLED)
        return list(filter(None, map(self.ledger.current, paths)))

    @cached_property
    def failed(self) -> list[tuple[Cause, Record]]:
        """Each cause with its record, if that is still the stack's."""
        return [(cause, record) for cause in self.causes if (record := self.ledger.get(cause.record_id))]

    @cached_property
    def refusing(self) -> list[Record]:
        """The records whose update in place failed."""
        return [record for _, record in self.failed if record.attempted and record.state is State.CURRENT]

    @cached_property
    def clinging(self) -> list[Record]:
        """The attachments and the like that were to let go for a step that then failed."""
        return [r for r in self.records if r.released and r.state is State.CURRENT and is_link(self.ledger, r)]

    @cached_property
    def stuck_links(self) -> tuple[str, ...]:
        """The paths of the attachments and the like that failed to come off a thing which is now a leftover."""
        links = [r for r in (*self.refusing, *self.clinging) if lives_outside(r) and is_link(self.ledger, r)]
        named = {link.path: {leaf for leaf in leaves(dict(link.values)) if isinstance(leaf, str)} for link in links}
        if not named:
            return ()
        leftovers = self.stack.project.leftovers.filter(physical_id__in=set().union(*named.values()))
        # A skipped attachment is listed under the id of its volume, which may still be the stack's.
        owned = {record.physical_id for record in self.records if not is_link(self.ledger, record)}
        left = set(leftovers.values_list("physical_id", flat=True)) - owned
        return tuple(path for path, ids in named.items() if ids & left)

    @cached_property
    def loads(self) -> bool:
        """False if the revision no longer loads. That is tried only after a skip, which is how such a type is left."""
        try:
            if self.stack.revision and any(repair.audit["name"] == "skip and retain" for repair in self.repairs):
                target_of(self.stack, self.stack.revision)
        except Invalid:
            return False
        return True

    @property
    def mendable(self) -> bool:
        """True if an update to the stack's own revision would mend some ailment."""
        return None in self._on_ailments

    @property
    def stops_again(self) -> bool:
        """True if the failed operation would stop where it did."""
        return bool(self._on_causes)

    @property
    def every_update_stops(self) -> bool:
        """True if going back would fail as well. A skipped thing hinders that only if it had been current."""
        skipped = ((r.audit.get("taken", ()), data) for r in self.repairs for data in r.audit["before"])
        taken = any(data["path"] in paths and data.get("state") == State.CURRENT for paths, data in skipped)
        return taken or any(advice and advice.stops for advice in self._on_ailments)

    @property
    def update_stops(self) -> bool:
        """True if going forward would fail."""
        return any(advice.stops for advice in self.advice)

    @cached_property
    def advice(self) -> list[Advice]:
        found = [*self._on_causes, *filter(None, self._on_ailments), *advice_on_skips(self.repairs)]
        found += [] if self.loads else [_UNLOADABLE]
        found += [
            Advice(f"{path} holds on to a leftover and will not come off it. An admin can skip it.", stops=True)
            for path in self.stuck_links
        ]
        found += self._on_children()
        if (setback := self.verdict.setback) and setback.action in _FOR_ACTION:
            found.append(_FOR_ACTION[setback.action])
        return list(dict.fromkeys(found))

    def _on_children(self) -> Iterator[Advice]:
        """Point to each OS::Heat::Stack that has failed itself, and pass on what would stop its next update."""
        paths = {r.physical_id: r.path for _, r in self.failed if r.implementation == "OS::Heat::Stack"}
        children = Stack.objects.live().filter(project=self.stack.project_id, id__in=paths, failure__isnull=False)
        for child in (child for child in children if not child.busy and child.id not in self.above):
            path, records = paths[child.id], records_of(child)
            yield Advice(f"{path} is the stack {child.name}. If it fails again, see that stack's own Repair page.")
            inner = Situation(child, whole_verdict(child, records), records, (*self.above, self.stack.id))
            yield from (replace(advice, text=f"In {path}: {advice.text}") for advice in inner.advice if advice.stops)

    @cached_property
    def _on_causes(self) -> list[Advice]:
        """A repair since the failure, such as lifting a protection, may have dealt with any cause."""
        setback = self.verdict.setback
        repaired = bool(setback and self.repairs and self.repairs[0].id > setback.operation)
        return [] if repaired else advice_on_causes(self.causes)

    @cached_property
    def _on_ailments(self) -> list[Advice | None]:
        return [advice_on(self.stack, a, self.ledger.current(a.path)) for a in self.verdict.ailments]
