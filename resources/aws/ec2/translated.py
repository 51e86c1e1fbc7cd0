"""The base of types that are an OpenStack type in other words."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import ClassVar

from resources import schema
from resources.contract import (
    Blocker,
    CannotChange,
    Change,
    Claim,
    Context,
    Done,
    Effect,
    Failure,
    NotYet,
    Observation,
    QuotaUse,
    ResourceType,
    Thing,
)
from resources.schema import ListOf, Map, Text
from resources.values import Values, derived, has_unknown

PAIR = Map({"Key": Text(required=True), "Value": Text(required=True)})
ANY_ADDRESS = [{"ip_address": "0.0.0.0/0"}]  # the address pairs that let a port forward. Neutron refuses ::/0


def tags(doc: str, *, updatable: bool = False, immutable: bool = False) -> ListOf:
    return ListOf(PAIR, doc=doc, updatable=updatable, immutable=immutable, ordered=False)


NEUTRON_TAGS = tags("Its Neutron tags, each as KEY=VALUE.", updatable=True)


def maps_in(listed: object) -> list[Values]:
    """The entries that are known already."""
    return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []


def as_map(pairs: object) -> Values:
    return {pair["Key"]: pair["Value"] for pair in maps_in(pairs) if pair.keys() >= {"Key", "Value"}}


def as_labels(pairs: object) -> list[str]:
    """Return the pairs as Neutron's tags."""
    return [derived(f"{key}={value}", key, value) for key, value in as_map(pairs).items()]


def labels_seen(held: list[str], recorded: object) -> object:
    """Return the recorded pairs if Neutron's tags are just those, and else the tags."""
    return recorded if set(held) == set(as_labels(recorded)) else held


class Translated(ResourceType):
    inner: ClassVar[ResourceType]
    meanings: ClassVar[Mapping[str, str]]  # own property: the inner one that it feeds

    def __init_subclass__(cls) -> None:
        for name in ("kind", "service", "extension", "holds_data", "can_snapshot", "tidies_without_id"):
            setattr(cls, name, getattr(cls.inner, name))
        for name in ("goes_with", "acts_on"):
            setattr(cls, name, tuple(own for own, fed in cls.meanings.items() if fed in getattr(cls.inner, name)))
        cls.hindered = frozenset(own for own, fed in cls.meanings.items() if fed in cls.inner.hindered)
        cls.attributes = {**cls.attributes, "show": cls.inner.attributes["show"]}

    def reshaped(self, values: Values) -> Values:
        """The inner properties that are more than an own one renamed; None leaves one out. Values may be `Unknown`."""
        return {}

    def completed(self, ctx: Context, inner: Values) -> Values:
        """Adds what only the cloud can tell."""
        return inner

    def own_attributes(self, inner: Values) -> Values:
        return {}

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return self.inner.awaits(self._values(written))

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return self._answer(self.inner.create(ctx, self.completed(ctx, self._values(values))))

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self._answer(self.inner.settle(ctx, self._thing(thing)))

    def find(self, ctx: Context, values: Values) -> list[str]:
        return self.inner.find(ctx, self._values(values))

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        recorded = self._thing(thing)
        seen = self.inner.observe(ctx, recorded)
        values = {
            own: thing.values[own] if self._same(name, seen.values[name], recorded.values[name]) else seen.values[name]
            for own, name in self.meanings.items()
            if own in thing.values and name in seen.values and name in recorded.values
        }
        return replace(seen, values=values, attributes=self._attributes(seen.attributes))

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        return self._attributes(self.inner.read(ctx, self._thing(thing), frozenset()))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        inner = self._change(change)
        wanted = replace(inner, values=self.completed(ctx, inner.values))
        return self._answer(self.inner.update(ctx, self._thing(thing), wanted))

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Return the names that feed nothing, or leave the inner property as it was, or as the thing has it."""
        old, new = self._thing(thing), self._change(change)
        differing = frozenset(n for n in new.names if not self._same(n, old.values.get(n), new.values.get(n)))
        met = self.inner.already_so(ctx, old, Change(new.values, differing)) if differing else ()
        # Translating may drop a value that is not known yet, so nothing that such a value feeds counts as met.
        unknown = {self.meanings.get(name, name) for name, value in change.values.items() if has_unknown(value)}
        unmet = differing.difference(met) | unknown
        return [name for name in change.names if self.meanings.get(name, name) not in unmet]

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        return self.inner.create_effects(ctx, self._values(values))

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        try:
            return list(self.inner.update_effects(ctx, self._thing(thing), self._change(change)))
        except CannotChange as reason:
            raise CannotChange(self._own_name(reason.name, change.values), str(reason)) from None

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return self.inner.delete_effects(ctx, self._thing(thing))

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        return self.inner.quota_use(self._values(values))

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self._answer(self.inner.delete(ctx, self._thing(thing)))

    def claims(self, values: Values) -> Iterable[Claim]:
        return [self._own_claim(claim, values) for claim in self.inner.claims(self._values(values))]

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        return self._answer(self.inner.release(ctx, self._thing(thing), claim))

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        claim = self.inner.hold_on(self._thing(thing), blocker)
        return claim and self._own_claim(claim, thing.values)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        return self.inner.blockers(ctx, self._thing(thing))

    def hindrances(self, ctx: Context, thing: Thing, change: Change) -> list[Blocker]:
        return self.inner.hindrances(ctx, self._thing(thing), self._change(change))

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        return self.inner.obstacles(ctx, self.completed(ctx, self._values(values)), error)

    def suspend(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.inner.suspend(ctx, self._thing(thing))

    def resume(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.inner.resume(ctx, self._thing(thing))

    def _values(self, values: Values) -> Values:
        renamed = {self.meanings[name]: value for name, value in values.items() if name in self.meanings}
        given = {name: value for name, value in {**renamed, **self.reshaped(values)}.items() if value is not None}
        return given | schema.resolve(self.inner.properties, given, lambda kind, resolved: resolved)

    def _change(self, change: Change) -> Change:
        names = frozenset(self.meanings[name] for name in change.names if name in self.meanings)
        return Change(self._values(change.values), names)

    def _thing(self, thing: Thing) -> Thing:
        return replace(thing, values=self._values(thing.values))

    def _same(self, name: str, one: object, other: object) -> bool:
        return self.inner.properties[name].same(one, other) if name in self.inner.properties else one == other

    def _attributes(self, inner: Values) -> Values:
        return {**self.own_attributes(inner), "show": inner["show"]} if "show" in inner else {}

    def _answer(self, answer: Done | NotYet) -> Done | NotYet:
        if isinstance(answer, Done) and answer.attributes:
            return replace(answer, attributes=self._attributes(answer.attributes))
        return answer

    def _own_claim(self, claim: Claim, values: Values) -> Claim:
        return replace(claim, property=self._own_name(claim.property, values))

    def _own_name(self, inner: str, values: Values) -> str:
        feeding = [own for own, name in self.meanings.items() if name == inner]
        return next((own for own in feeding if own in values), feeding[0])
