"""Random changes to a design, drawn from the cases and from what the types declare. Not every result is valid."""

from dataclasses import replace

from resources.schema import Boolean, Text
from resources.values import leaves, map_leaves
from stacks.hot import HOOKS
from tests.histories.every_type.design import WRAPS
from tests.histories.every_type.scenes import SCENES
from tests.resources.contract.case import Ref, Unique

SUBJECT = "subject"


def edit(design, case, chance):
    """Returns the design with one change. `case` is where the history began."""
    cases = [other for other in SCENES.values() if case.admin or not other.admin]
    if SUBJECT not in design.resources and chance.random() < 0.5:
        return design.joined(case, SUBJECT)
    if not design.resources:
        return design
    name = chance.choice([*design.resources, *[SUBJECT] * 2 * (SUBJECT in design.resources)])
    how = chance.choices(list(EDITS), list(EDITS.values()))[0]
    return how(design, name, [case] if how is _as_a_case_does and name == SUBJECT else cases, chance)


def _as_a_case_does(design, name, cases, chance):
    """Lays a case's update or replacement over the resource, or some of it, or takes that back."""
    resource = design.resources[name]
    alike = [case for case in cases if case.type_name == resource.type_name]
    overlays = [(case, overlay) for case in alike for overlay in (case.update, case.replace) if overlay]
    if not overlays:
        return design
    case, overlay = chance.choice(overlays)
    names = chance.choice([list(overlay), [chance.choice(list(overlay))]])
    changed = resource.having(design.by_reference({n: overlay[n] for n in names}))
    back = resource.having({n: case.create.get(n) for n in names})
    return design.having(name, back if changed == resource else replace(changed, needs=(*resource.needs, *case.needs)))


def _as_declared(design, name, cases, chance):
    """Sets a property to another of the values that its declaration tells."""
    resource = design.resources[name]
    choices = [(n, value) for n, declared in resource.declaration.properties.items() for value in _values(n, declared)]
    choices += [(n, None) for n in resource.properties]
    return design.having(name, resource.having(dict([chance.choice(choices)]))) if choices else design


def _values(name, declared):
    if declared.unsupported or name == "protected":  # such an image is meant to stop its stack's delete
        return []
    if isinstance(declared, Boolean):
        return [True, False]
    if type(declared) is Text and name in ("name", "description"):
        return [Unique("edited")]
    return sorted(declared.allowed, key=str)[:4] or [declared.default] * (declared.default is not None)


def _repoint(design, name, cases, chance):
    """Names another resource of the same type, which is copied from the present one if there is none."""
    resource = design.resources[name]
    if not (named := sorted(resource.references & design.resources.keys())):
        return design
    old = chance.choice(named)
    alike = [n for n, r in design.resources.items() if r.type_name == design.resources[old].type_name]
    new = chance.choice([n for n in alike if n not in (old, name)] or [f"{old}-copy"])
    design = design.having(new, design.resources.get(new, design.resources[old]))
    swapped = {old: new, new: old}
    moved = map_leaves(resource.properties, lambda x: _swapped(x, swapped))
    return design.having(name, replace(resource, properties=moved))


def _swapped(leaf, names):
    return replace(leaf, name=names.get(leaf.name, leaf.name)) if isinstance(leaf, Ref) else leaf


def _renumber(design, name, cases, chance):
    """Widens or narrows every /24 that the resource names, which replaces a subnet under what lives on it."""
    ranged = [n for n, r in design.resources.items() if str(r.properties.get("cidr")).endswith(("/24", "/23"))]
    if not ranged:
        return design
    name = chance.choice(ranged)
    cidr = design.resources[name].properties["cidr"]
    return design.having(name, design.resources[name].having({"cidr": cidr[:-1] + "43"[cidr[-1] == "4"]}))


def _copy(design, name, cases, chance):
    copy = f"{name}-copy"
    return _as_a_case_does(design.having(copy, design.resources[name]), copy, cases, chance)


def _join(design, name, cases, chance):
    """Adds a case that is given one of the design's resources."""
    type_name = design.resources[name].type_name
    users = [case for case in cases if case.given.get(name, [""])[0] == type_name]
    users = [case for case in users if any(leaf == Ref(name) for leaf in leaves([case.create, case.given]))]
    return design.joined(chance.choice(users), "joined") if users else design


def _rename(design, name, cases, chance):
    return design.having(name, replace(design.resources[name], renamed=not design.resources[name].renamed))


def _remove(design, name, cases, chance):
    return design.without(name)


def _hook(design, name, cases, chance):
    return design.having(name, replace(design.resources[name], hook=chance.choice(sorted(HOOKS))))


def _retain(design, name, cases, chance):
    """Retains a thing in the cloud that stands on no other, as people do with volumes, networks and zones."""
    free = [n for n, r in design.resources.items() if getattr(r.declaration, "service", "") and not r.references]
    if not free:
        return design
    name = chance.choice(free)
    return design.having(name, replace(design.resources[name], retained=True))


def _wrap(design, name, cases, chance):
    """Nothing moves into or out of an OS::Heat::Stack, whose conflicts with its parent no preview foresees."""
    return design if design.wrap == "stack" else replace(design, wrap=chance.choice(sorted(WRAPS.keys() - {"stack"})))


EDITS = {
    _as_a_case_does: 10,
    _as_declared: 4,
    _repoint: 2,
    _renumber: 2,
    _copy: 2,
    _join: 2,
    _rename: 3,
    _remove: 2,
    _hook: 1,
    _retain: 1,
    _wrap: 1,
}
