"""Calls resource types straight through their contract, with no engine."""

import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace

from resources import schema
from resources.contract import (
    Change,
    Context,
    Health,
    InUse,
    LeftBehind,
    NotFound,
    NotYet,
    Observation,
    ResourceType,
    Thing,
)
from resources.registry import all_types
from tests.resources.heat.store import FixedUrls, MemoryStore

PATIENCE = 180  # seconds for one action on a real cloud


@dataclass
class Made:
    """What a record would hold."""

    kind: ResourceType
    ctx: Context
    thing: Thing

    @property
    def id(self):
        return self.thing.physical_id


class Bench:
    def __init__(self, cloud):
        self.cloud = cloud
        self.store = MemoryStore()
        self.made = []

    def flaws(self, type_name, properties):
        return self._cleaned(all_types()[type_name], properties)[1]

    def values(self, type_name, properties):
        kind = all_types()[type_name]
        written, flaws = self._cleaned(kind, properties)
        assert not flaws
        return written if kind.any_property else schema.resolve(kind.properties, written, self._resolve)

    def prepare(self, type_name, properties):
        """A record before its create."""
        token, now = str(uuid.uuid4()), time.time()
        names = {"resource_name": "subject", "stack_name": "bench", "stack_id": token}
        ctx = Context(self.cloud, self.store, FixedUrls(token), token, f"bench-{token[:8]}", **names, now=now)
        made = Made(all_types()[type_name], ctx, Thing("", self.values(type_name, properties)))
        self.made.append(made)
        return made

    def create(self, type_name, properties):
        return self.build(self.prepare(type_name, properties))

    def build(self, made):
        def step(ctx):
            started = made.id or ctx.progress
            return made.kind.settle(ctx, made.thing) if started else made.kind.create(ctx, made.thing.values)

        return self.run(made, step)

    def change(self, made, properties, *also):
        values, old, declared = self.values(made.kind.type_name, properties), made.thing.values, made.kind.properties
        same = {name: declared.get(name, schema.Property()).same for name in {*values, *old}}
        return Change(values, frozenset(n for n in same if not same[n](old.get(n), values.get(n))).union(also))

    def update(self, made, properties, *also):
        """`also` names properties that count as changed although their values are the same."""
        change = self.change(made, properties, *also)
        assert not list(made.kind.forces_replacement(made.thing, change))
        self.run(made, lambda ctx: made.kind.update(ctx, made.thing, change))
        made.thing = replace(made.thing, values=change.values)
        return made

    def observe(self, made):
        try:
            return made.kind.observe(replace(made.ctx, now=time.time()), made.thing)
        except NotFound:
            return Observation(Health.MISSING)

    def drift(self, made):
        """The seen values that differ from the recorded ones."""
        seen, recorded = self.observe(made), made.thing.values
        assert seen.health is Health.HEALTHY, seen
        same = {name: made.kind.properties.get(name, schema.Property()).same for name in seen.values}
        return {n: value for n, value in seen.values.items() if n in recorded and not same[n](value, recorded[n])}

    def attribute(self, made, name):
        if name in made.kind.attributes and made.kind.attributes[name].volatile:
            fresh = made.kind.read(made.ctx, made.thing, frozenset({name}))
            made.thing = replace(made.thing, attributes={**made.thing.attributes, **fresh})
        return made.kind.attribute(made.thing, name)

    def claims(self, made):
        return list(made.kind.claims(made.thing.values))

    def release(self, made, claim):
        return self.run(made, lambda ctx: made.kind.release(ctx, made.thing, claim))

    def blockers(self, made):
        return made.kind.blockers(made.ctx, made.thing)

    def delete(self, made):
        """The keys that outlive an order are then deleted too, as an admin would delete those leftovers."""
        try:
            with suppress(NotFound):
                self.run(made, lambda ctx: made.kind.delete(ctx, made.thing))
        except LeftBehind as left:
            if made.kind.kind != "order":
                raise
            for physical_id, type_name in left.parts.items():
                self.delete(Made(all_types()[type_name], made.ctx, Thing(physical_id, {})))

    def clear(self, keep=0):
        """Deletes all but the `keep` oldest, the newest first; what is in use is tried again after the rest."""
        left = [made for made in reversed(self.made[keep:]) if made.id]
        del self.made[keep:]
        for made in list(left):
            with suppress(InUse):
                self.delete(made)
                left.remove(made)
        for made in left:
            self.delete(made)

    def run(self, made, step):
        """Repeats a step until it is done, keeping what each answer says."""
        started, progress, pause = time.time(), {}, 0.01
        while time.time() < started + PATIENCE:
            answer = step(replace(made.ctx, progress=progress, started=started, now=time.time()))
            thing = made.thing
            attributes = {**thing.attributes, **(getattr(answer, "attributes", None) or {})}
            data = thing.data if answer.data is None else answer.data
            made.thing = Thing(answer.physical_id or thing.physical_id, thing.values, attributes, data)
            if not isinstance(answer, NotYet):
                return made
            progress = progress if answer.progress is None else answer.progress
            time.sleep(0 if answer.seconds == 0 else pause)
            pause = min(pause * 2, 1)
        raise TimeoutError(f"{made.kind.type_name} is still waiting: {answer.reason}")

    def _cleaned(self, kind, properties):
        if kind.any_property:
            return dict(properties), []
        flaws = []
        written = schema.clean(kind.properties, kind.translate(properties), flaws)
        return written, flaws or list(kind.check(written))

    def _resolve(self, kind, text):
        [match] = self.cloud.lookup(kind, text)
        return match.id
