"""List properties whose items are ties that others may make too, such as a user's roles. Only our own are undone."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from resources.contract import (
    Change,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    Impact,
    NotFound,
    NotYet,
    Observation,
    ResourceType,
    Thing,
)
from resources.rest import SHOW, about_something_else
from resources.values import Values, has_unknown

_CEDED = "ceded"  # in a thing's data, until its next update: the recorded items that are no longer its own


@dataclass(frozen=True)
class Membership:
    """The property `name`. Its functions are given the id of the thing whose ties these are."""

    name: str
    held: Callable[[Context, str], list[Any]]
    tie: Callable[[Context, str, Any], object]
    untie: Callable[[Context, str, Any], object]
    loss: str  # what is interrupted when a tie is undone, as a clause

    def seen(self, ctx: Context, owner: str, thing: Thing) -> dict[str, Any]:
        """Return the property with those of the thing's own items that are there."""
        if not (ours := claimed(thing, self.name)):
            return {}
        held = self.held(ctx, owner)
        return {self.name: [item for item in ours if item in held]}

    def reach(self, ctx: Context, owner: str, thing: Thing, values: Values) -> None:
        """Make the ties that `values` want, and then undo the thing's others. May run twice."""
        wanted, ours = values.get(self.name, []), claimed(thing, self.name)
        held = self.held(ctx, owner) if wanted or ours else []
        try:
            for item in (item for item in wanted if item not in held):
                self.tie(ctx, owner, item)
        except NotFound as error:
            raise about_something_else(error) from None
        for item in (item for item in held if item in ours and item not in wanted):
            with suppress(NotFound):
                self.untie(ctx, owner, item)

    def effects(self, thing: Thing, change: Change) -> list[Effect]:
        wanted = change.values.get(self.name, [])
        dropped = [item for item in claimed(thing, self.name) if not isinstance(wanted, list) or item not in wanted]
        return [Effect(Impact.INTERRUPTS, self.loss)] if dropped and self.name in change.names else []


def claimed(thing: Thing, name: str) -> list[Any]:
    """Return the items of a list, or the keys of a map, that are recorded or that an unfinished update may have set."""
    ceded = thing.data.get(_CEDED, ())
    return [*(item for item in thing.values.get(name, ()) if item not in ceded), *thing.data.get(name, ())]


def ceding(thing: Thing, name: str, items: list[Any]) -> Done:
    """Return the answer of a release that leaves these ties as they are, to another resource that wants them."""
    noted = [item for item in thing.data.get(name, ()) if item not in items]
    return Done(data={**thing.data, name: noted, _CEDED: [*thing.data.get(_CEDED, ()), *items]})


def noting(thing: Thing, change: Change, names: Iterable[str]) -> NotYet | None:
    """Return an answer that commits the items which an update is about to add, unless they are noted already.

    If that update fails halfway, the next one then knows what to undo. The update ends with `data={}`.
    """
    fresh = {n: [item for item in change.values.get(n, ()) if item not in claimed(thing, n)] for n in names}
    notes = {name: [*thing.data.get(name, ()), *items] for name, items in fresh.items() if items}
    return NotYet("updating", seconds=0, data={**thing.data, **notes}, progress={}) if notes else None


class Assignment(ResourceType):
    """A resource that is nothing but one membership of another thing. Its id is its token."""

    attributes = {"show": SHOW}
    owner: ClassVar[str]  # the property that names that thing
    membership: ClassVar[Membership]

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return NotYet("joining", seconds=0, physical_id=ctx.token)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.update(ctx, thing, Change(thing.values, frozenset()))

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        if self.owner not in thing.values:
            raise Failure(f"{self.type_name} cannot be found by its id alone: {self.owner} is needed too.")
        seen = self.membership.seen(ctx, thing.values[self.owner], thing)
        return Observation(Health.HEALTHY, "", seen, {"show": {**thing.values, **seen}}, complete=True)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if answer := noting(thing, change, [self.membership.name]):
            return answer
        try:
            self.membership.reach(ctx, thing.values[self.owner], thing, change.values)
        except NotFound as error:
            raise about_something_else(error) from None
        return Done(attributes={"show": dict(change.values)}, data={})

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        self.membership.reach(ctx, thing.values.get(self.owner, ""), thing, {})
        return Done()

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        return self._taken_over(ctx, values, [])

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        taken = self._taken_over(ctx, change.values, claimed(thing, self.membership.name))
        return [*taken, *self.membership.effects(thing, change)]

    def _taken_over(self, ctx: Context, values: Values, ours: list[Any]) -> list[Effect]:
        name = self.membership.name
        if has_unknown(values[self.owner]) or not isinstance(values.get(name), list):
            return []
        with suppress(NotFound):
            if any(item in values[name] and item not in ours for item in self.membership.held(ctx, values[self.owner])):
                what = f"some of its {name.replace('_', ' ')} are there already, and are removed with it from now on"
                return [Effect(Impact.REACHES, what)]
        return []
