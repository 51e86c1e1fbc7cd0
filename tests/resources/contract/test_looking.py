"""The functions that a preview calls on a real thing: they change nothing, and take values that are not known yet."""

from dataclasses import replace

from resources.contract import Change, Effect
from resources.registry import all_types
from resources.values import UNKNOWN, map_leaves
from tests.resources.contract.test_contract import each, scene  # noqa: F401 (a fixture)


def in_scope(case):
    return all_types()[case.type_name].service


class ReadOnly:
    def __init__(self, cloud):
        self._cloud = cloud

    def __getattr__(self, name):
        return getattr(self._cloud, name)

    def call(self, service, method, path, *args, **kwargs):
        assert method == "GET", f"{method} {path}"
        assert UNKNOWN not in f"{path} {kwargs}", path
        return self._cloud.call(service, method, path, *args, **kwargs)


def partly_unknown(values):
    """Yield the values as they are, then with each property unknown as a whole, and in each of its parts."""
    yield values
    for name, value in values.items():
        yield {**values, name: UNKNOWN}
        yield {**values, name: map_leaves(value, lambda leaf: UNKNOWN)}


@each(in_scope)
def test_effects_only_look(scene):  # noqa: F811
    made = scene.create()
    kind, thing, ctx = made.kind, made.thing, replace(made.ctx, cloud=ReadOnly(made.ctx.cloud))
    effects = list(kind.delete_effects(ctx, thing))
    for values in partly_unknown(scene.bench.values(kind.type_name, scene.properties(scene.case.update))):
        change = Change(values, frozenset(n for n in {*values, *thing.values} if values.get(n) != thing.values.get(n)))
        effects += kind.create_effects(ctx, values)
        forcing = frozenset(kind.forces_replacement(thing, change))
        assert set(kind.already_so(ctx, thing, Change(values, forcing))) == set()
        if not forcing:
            effects += kind.update_effects(ctx, thing, change)
            kind.impossible(thing, change)
            kind.hindrances(ctx, thing, change)
    assert all(isinstance(effect, Effect) and bool(effect.target) == bool(effect.target_kind) for effect in effects)


@each(in_scope)
def test_setting_what_is_there_has_no_effect_and_forces_no_replacement(scene):  # noqa: F811
    made = scene.create()
    kind, thing = made.kind, made.thing
    fixed = {name for name in thing.values if not kind.properties[name].updatable}
    assert list(kind.update_effects(made.ctx, thing, Change(thing.values, frozenset(thing.values) - fixed))) == []
    assert kind.impossible(thing, Change(thing.values, frozenset(thing.values))) == {}
    if kind.declares("already_so"):
        checkable = fixed - getattr(kind, "unsent", set()) - {"value_specs", *scene.case.unseen}
        assert set(kind.already_so(made.ctx, thing, Change(thing.values, frozenset(checkable)))) == checkable
