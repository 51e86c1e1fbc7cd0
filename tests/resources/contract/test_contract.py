"""Takes every case in `cases/` through the whole contract."""

import uuid
from collections.abc import Hashable
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest

from resources import schema
from resources.contract import Failure, Health, NotFound, ResourceType, Thing, Unreachable
from resources.registry import all_types
from resources.values import UNKNOWN, leaves, map_leaves
from tests.resources.contract.case import Ref, Unique
from tests.resources.contract.cases import every_case
from tests.resources.contract.whole import differences, whole

EVERY_CASE = every_case()
CASES = [case for case in EVERY_CASE if not case.outside]  # those that a template can give whole


def each(wanted=lambda case: True):
    chosen = [case for case in EVERY_CASE if wanted(case)]
    ids = [case.name for case in chosen]
    return pytest.mark.parametrize("scene", chosen, ids=ids, indirect=True)


class Scene:
    """A case, with what it is given already made."""

    def __init__(self, case, bench, lasting=None):
        self.case, self.bench = case, bench
        self.suffix = uuid.uuid4().hex[:8]
        self.given, self.outside = {}, {}
        for name, (type_name, properties) in case.given.items():
            maker = lasting if lasting and name in case.slow else bench
            self.given[name] = maker.create(type_name, self.filled(properties))
        self.own = len(bench.made)

    def filled(self, value):
        return map_leaves(value, self._leaf)

    def properties(self, overlay=None):
        return self.filled({**self.case.create, **(overlay or {})})

    def create(self, overlay=None):
        return self.bench.create(self.case.type_name, self.properties(overlay))

    def assert_sound(self, made, expected):
        assert self.bench.drift(made) == {}
        if self.case.look and expected is not None:
            assert self.filled(self.case.look(self.bench.cloud, made.thing)) == self.filled(expected)

    def update(self, made):
        """Makes the case's update, which must leave alone every field of the service's that it is not about."""
        case, bench = self.case, self.bench
        names, before = bench.change(made, self.properties(case.update)).names, whole(made)
        bench.update(made, self.properties(case.update))
        self.assert_sound(made, case.updated)
        renamed = getattr(made.kind, "renamed", {})
        unmeant = differences(before, whole(made), {*case.touches, *(renamed.get(name, name) for name in names)})
        assert not unmeant, str(unmeant)

    def _leaf(self, leaf):
        if isinstance(leaf, Ref) and leaf.name in self.outside:
            return self.outside[leaf.name]
        if isinstance(leaf, Ref):
            made = self.given[leaf.name]
            return self.bench.attribute(made, leaf.attribute) if leaf.attribute else made.kind.reference(made.thing)
        return f"{leaf.prefix}-{self.suffix}{leaf.ending}" if isinstance(leaf, Unique) else leaf


class LosesOneReply:
    """A cloud that carries out the first change that it is asked for, but whose answer to it never arrives."""

    def __init__(self, cloud):
        self._cloud = cloud
        self.lost = False

    def __getattr__(self, name):
        return getattr(self._cloud, name)

    def call(self, service, method, *args, **kwargs):
        answer = self._cloud.call(service, method, *args, **kwargs)
        if method != "GET" and not self.lost:
            self.lost = True
            raise Unreachable("The reply was lost.")
        return answer


@pytest.fixture
def scene(request, benches, lasting_bench):
    case = request.param
    scene = Scene(case, benches(admin=case.admin, needs=case.needs), lasting_bench)
    with ExitStack() as made:
        for name, make in case.outside.items():
            scene.outside[name] = made.enter_context(contextmanager(make)(scene))
        if case.guest:
            case.guest(scene)
        yield scene
        scene.bench.clear(keep=scene.own)


@each()
def test_life(scene):
    """Create, observe, drift, update, reset, delete and delete again."""
    case, bench = scene.case, scene.bench
    made = scene.create()
    first = made.id
    assert first
    scene.assert_sound(made, case.created)
    attributes = [bench.attribute(made, name) for name in made.kind.attributes]
    assert not [leaf for leaf in leaves(attributes) if f"[anneal:{made.ctx.token}]" in str(leaf)]

    if case.drift:
        case.drift(bench.cloud, made.thing)
        assert set(bench.drift(made)) == set(case.drifted)
        bench.update(made, scene.properties(), *case.drifted)
        scene.assert_sound(made, case.created)

    if case.update:
        if case.by_hand:
            case.by_hand(bench.cloud, made.thing)
            made.thing = replace(made.thing, attributes={**made.thing.attributes, **bench.observe(made).attributes})
        names = bench.change(made, scene.properties(case.update)).names
        assert names
        before = made.thing
        scene.update(made)
        promised = made.kind.predict(made.thing.values, before, names)
        kept = {name: value for name, value in promised.items() if UNKNOWN not in leaves(value)}
        assert {name: made.thing.attributes.get(name, value) for name, value in kept.items()} == kept
        if not case.one_way:
            bench.update(made, scene.properties())
            scene.assert_sound(made, case.created if case.reset is None else case.reset)
            assert made.id == first

    bench.delete(made)
    if case.vanishes:
        assert bench.observe(made).health is Health.MISSING
    bench.delete(made)


@each(lambda case: case.replace)
def test_replacement(scene):
    """The new one is made beside the old, as far as claims allow, and outlives the old one's delete."""
    case, bench = scene.case, scene.bench
    old = scene.create()
    change = bench.change(old, scene.properties(case.replace))
    assert set(old.kind.forces_replacement(old.thing, change)) >= set(case.replace)

    wanted = list(old.kind.claims(change.values))
    colliding = [claim for claim in bench.claims(old) if any(map(claim.collides, wanted))]
    for claim in colliding:
        if claim.releasable:
            bench.release(old, claim)
    deleted_first = not all(claim.releasable for claim in colliding)
    if deleted_first:
        bench.delete(old)
    new = scene.create(case.replace)
    if not deleted_first:
        assert new.id != old.id
        bench.delete(old)

    assert bench.drift(new) == {}


@each()
def test_lost_reply(scene):
    case, bench = scene.case, scene.bench
    made = bench.prepare(case.type_name, scene.properties())
    kind, values = made.kind, made.thing.values
    assert kind.find(made.ctx, values) == []
    cloud = LosesOneReply(bench.cloud)
    made.ctx = replace(made.ctx, cloud=cloud)

    try:
        bench.build(made)
    except Unreachable:
        assert cloud.lost
    else:
        assert not cloud.lost, "a lost reply passed for success"
        made.thing = replace(made.thing, physical_id="")  # it needs no cloud, so the answer is lost in a crash

    if not made.id:
        found = kind.find(made.ctx, values)
        assert len(found) == (1 if case.findable else 0)
        made.thing = replace(made.thing, physical_id=found[0] if found else "")
        assert kind.find(replace(made.ctx, token=str(uuid.uuid4()), name="another"), values) == []
    bench.build(made)
    scene.assert_sound(made, case.created)

    bench.delete(made)
    if case.vanishes:
        assert bench.observe(made).health is Health.MISSING


@each(lambda case: all_types()[case.type_name].service)
def test_adoption(scene):
    """Something that was relinked or imported has values and an id, but no notes and not our token."""
    case, bench = scene.case, scene.bench
    original = scene.create()
    made = bench.prepare(case.type_name, scene.properties())
    kind = made.kind

    external = Thing(original.id, schema.resolve(kind.properties, {}, lambda kind, text: text))
    try:
        seen = kind.observe(made.ctx, external)
    except Failure as error:  # an id alone may not be enough, but that never makes the thing missing
        assert not isinstance(error, NotFound)
    else:
        assert seen.health is Health.HEALTHY
        external = replace(external, attributes=seen.attributes)
        assert kind.reference(external) == kind.reference(original.thing)
        for name in kind.attributes:
            kind.attribute(external, name)

    made.thing = Thing(original.id, made.thing.values)
    assert bench.drift(made) == {}
    if case.update:
        scene.update(made)
    bench.delete(made)
    if case.vanishes:
        assert bench.observe(made).health is Health.MISSING


@pytest.mark.parametrize("case", EVERY_CASE, ids=lambda case: case.name)
def test_nothing_is_claimed_while_no_value_is_known(case):
    kind = all_types()[case.type_name]
    given = {**case.create, **(case.update or {})}
    for unknown in (dict.fromkeys(given, UNKNOWN), map_leaves(given, lambda leaf: UNKNOWN)):
        written = schema.clean(kind.properties, kind.translate(unknown), [])
        values = schema.resolve(kind.properties, written, lambda kind, text: text)
        list(kind.check(written))
        assert all(isinstance(tag, Hashable) for tag in (*kind.provides(written), *kind.awaits(written)))
        assert not [claim for claim in kind.claims(values) if UNKNOWN in claim.key + claim.cidr]


def test_every_type_that_needs_a_cloud_has_a_case():
    needing = {kind.type_name for kind in all_types().values() if isinstance(kind, ResourceType) and kind.service}
    assert needing - {case.type_name for case in CASES} == set()


def test_no_two_cases_have_one_name():
    assert len({case.name for case in EVERY_CASE}) == len(EVERY_CASE)
