"""Takes one resource or one group through its life as the engine would, with a clock that tests turn."""

import json
import uuid
from dataclasses import replace

from resources.contract import Change, Context, Done, Existing, Group, NotFound, Thing
from resources.registry import all_types
from resources.schema import clean, resolve
from tests.resources.heat.store import FixedUrls, MemoryStore


def declaration_of(name):
    return all_types()[name if "::" in name else f"OS::Heat::{name}"]


def flaws_of(name, **properties):
    kind, flaws = declaration_of(name), []
    written = clean(kind.properties, kind.translate(properties), flaws)
    return [f"{'.'.join(map(str, flaw.where))} {flaw.message}" for flaw in flaws or kind.check(written)]


def filled(schema, given):
    flaws = []
    written = clean(schema, given, flaws)
    assert flaws == []
    return resolve(schema, written, lambda kind, text: text)


class World:
    """The store, the clock, and a cloud that has only the servers that a test puts in it."""

    def __init__(self):
        self.store, self.now, self.servers = MemoryStore(), 1000.0, {"web": {"status": "ACTIVE"}}

    def call(self, service, method, path):
        assert (service, method) == ("compute", "GET")
        if (server := self.servers.get(path.removeprefix("/servers/"))) is None:
            raise NotFound("no such server", status=404)
        return {"server": server}

    def create(self, type_name, /, **properties):
        resource = Resource(self, declaration_of(type_name), properties)
        resource.begin(lambda ctx, thing: resource.kind.settle(ctx, thing), first=resource.kind.create)
        return resource


class Resource:
    def __init__(self, world, kind, properties):
        self.world, self.kind, self.token = world, kind, str(uuid.uuid4())
        self.thing = Thing("", self.values(properties))
        self.answer, self.progress, self.started, self.target = None, {}, world.now, None

    def __getitem__(self, name):
        return self.kind.attribute(self.thing, name)

    id = property(lambda self: self.thing.physical_id)
    reference = property(lambda self: self.kind.reference(self.thing))
    done = property(lambda self: isinstance(self.answer, Done))

    @property
    def ctx(self):
        names = self.token, f"stack-it-{self.token[:8]}", "it", "stack", "stack-id"
        times = {"progress": self.progress, "started": self.started, "now": self.world.now}
        return Context(self.world, self.world.store, FixedUrls(self.token), *names, **times)

    def values(self, properties):
        return filled(self.kind.properties, self.kind.translate(properties))

    def change(self, **properties):
        old, new = self.thing.values, self.values(properties)
        return Change(new, frozenset(name for name in {*old, *new} if old.get(name) != new.get(name)))

    def begin(self, step, first=None, target=None):
        self.world.now += 0.001
        self.step, self.progress, self.started, self.target = step, {}, self.world.now, target
        return self._record(first(self.ctx, self.thing.values)) if first else self.again()

    def again(self, after=0):
        self.world.now += after
        return self._record(self.step(self.ctx, self.thing))

    def update(self, **properties):
        change = self.change(**properties)
        assert list(self.kind.forces_replacement(self.thing, change)) == []
        return self.begin(lambda ctx, thing: self.kind.update(ctx, thing, change), target=change.values)

    def already_so(self, **properties):
        return set(self.kind.already_so(self.ctx, self.thing, self.change(**properties)))

    def update_impacts(self, **properties):
        return [effect.impact for effect in self.kind.update_effects(self.ctx, self.thing, self.change(**properties))]

    def delete_impacts(self):
        return [effect.impact for effect in self.kind.delete_effects(self.ctx, self.thing)]

    def act(self, action):
        return self.begin(getattr(self.kind, action))

    def signal(self, message=None):
        return self.kind.signal(self.ctx, self.thing, message)

    def observe(self):
        return self.kind.observe(self.ctx, self.thing)

    def _record(self, answer):
        self.answer, thing = answer, self.thing
        self.thing = replace(thing, physical_id=answer.physical_id or thing.physical_id, data=answer.data or thing.data)
        if self.done:
            attributes = {**thing.attributes, **(answer.attributes or {})}
            self.thing = replace(self.thing, values=self.target or thing.values, attributes=attributes)
        else:
            self.progress = answer.progress or self.progress
        return self.done


class Container:
    """`batches` holds, for the last operation, the names that each batch changed and those left in service."""

    def __init__(self, type_name, related=None):
        self.kind = declaration_of(type_name)
        self.group = Group({}, token="group-id", related=related or {})
        self.members, self.failed, self.names, self.batches = {}, set(), [], []
        self.ids = {}  # further ids of each member's things

    def apply(self, policy=None, stop_after=None, **properties):
        values, policy = filled(self.kind.properties, properties), filled(self.kind.update_policy, policy or {})
        self.group = replace(self.group, values=values, policy=policy)
        return self.converge(stop_after)

    def scale(self, kind, amount, now=0.0, **more):
        state = self.kind.adjust(replace(self.group, now=now), {"kind": kind, "amount": amount, **more})
        self.group = replace(self.group, state=state)
        return len(self.converge().names)

    def converge(self, stop_after=None):
        built, self.batches, self.pauses, self.expansions = frozenset(), [], [], 0
        planned = []
        while True:
            if not planned:
                expansion = self._expand(built)
                self.expansions += 1
                held = expansion.held.union(expansion.members, *expansion.later)
                planned = [replace(expansion, members=it, held=held) for it in (expansion.members, *expansion.later)]
            batch = planned.pop(0)
            changed = [
                name for name, it in batch.members.items() if self.members.get(name) != it or name in self.failed
            ]
            if changed:
                self.batches.append((changed, self.members.keys() - {*changed} - self.failed))
                self.pauses += [batch.pause] * batch.more
            self.members |= batch.members
            self.failed -= {*changed}
            if changed and len(self.batches) == stop_after:
                self.failed |= {*changed}
                return self
            self.members = {
                name: it for name, it in self.members.items() if name in batch.members or name in batch.held
            }
            if not batch.more:
                self.names, self.group = list(batch.members), replace(self.group, old=self.group.values)
                return self
            assert batch.members.keys() - built, "a batch must make progress"
            built = built.union(batch.members)

    def _expand(self, built):
        existing = {
            name: Existing(self.reference(name), name in self.failed, frozenset(self.ids.get(name, ())))
            for name in self.members
        }
        group = replace(self.group, existing=existing, built=built)
        batch = self.kind.expand(group)
        self.group = replace(group, state=json.loads(json.dumps(batch.state, sort_keys=True)))
        assert self.kind.expand(self.group) == batch, "expanding again after a crash must give the same batch"
        return batch

    @property
    def changed(self):
        return [names for names, _ in self.batches]

    def reference(self, name):
        return f"id-{name}"

    def attribute(self, name, path):
        return "/".join(map(str, (name, *path)))

    def get(self, *path):
        return self.kind.attribute(self.group.values, self.group.state, self, path)
