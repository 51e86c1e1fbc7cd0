"""Writes docs/types.md from the declarations, the contract suite's cases and tested.yaml.

Run it as `python -m tests.docs.types_table`.
"""

from collections import Counter, defaultdict
from pathlib import Path

import yaml

from resources import reference
from resources.registry import all_types
from tests.resources.contract.cases import every_case

PAGE = Path(__file__).parents[2] / "docs" / "types.md"
TESTED = yaml.safe_load(Path(__file__).with_name("tested.yaml").read_text("utf-8"))
REAL, SANDBOX, NO_CASE, NO_SERVICE = "real service", "sandbox only", "no case", "no service"

INTRODUCTION = f"""\
# Resource types

Anneal has {{types}} types with {{properties}} properties, inner ones included. Validation refuses any other type or
property by name, and the {{unsupported}} unsupported properties with the reason given here. The dashboard's *Resource
types* pages add descriptions, defaults, attributes and a template to start from.

`uv run python -m tests.docs.types_table` makes this page from the declarations, the contract suite's cases and
`tests/docs/tested.yaml`. [Writing a type](writing-a-type.md) says how to run the cases on a real cloud.

| Tested on | Meaning | Types | Properties |
|---|---|---|---|
| {REAL} | A contract case uses it, and has passed against the real service and the sandbox | {{counts[0]}} |
| {SANDBOX} | Its cases have passed against the sandbox, and not against the real service | {{counts[1]}} |
| {NO_CASE} | No contract case gives it a value. Other tests may | {{counts[2]}} |
| {NO_SERVICE} | The type is Anneal's own and needs no cloud service. It has tests of its own | {{counts[3]}} |

{{notes}}

A change to an inner property counts as one to the outermost. Where a type is marked *, a change in place replaces the
resource after all for some values, and a preview says when.

| Type and property | Supported | A change | Tested on |
|---|---|---|---|
"""


def page():
    kinds = [kind for name, kind in sorted(all_types().items()) if name == kind.type_name]
    written, lines, of_types, of_properties = _written(), [], Counter(), Counter()
    for kind in kinds:
        of_types[tested := _tested(kind, written)] += 1
        also = "".join(f", also as `{alias}`" for alias in vars(type(kind)).get("aliases", ()))
        lines.append(_row(f"**{kind.type_name}**", f"yes{also}", "*" * reference.weighs_values(kind), tested))
        for entry in reference.entries(kind):
            tested = "" if entry.unsupported else _tested(kind, written, entry.way)
            of_properties[tested.partition(":")[0]] += 1
            effect = "" if entry.unsupported or entry.way[1:] else entry.effect
            lines.append(_row(f"`{entry.name}`", _support(entry), effect, tested))
    introduction = INTRODUCTION.format(
        types=len(kinds),
        properties=of_properties.total(),
        unsupported=of_properties[""],
        counts=[f"{of_types[level]} | {of_properties[level]}" for level in (REAL, SANDBOX, NO_CASE, NO_SERVICE)],
        notes="\n".join(f"- {note}" for note in TESTED["notes"]),
    )
    return introduction + "".join(lines)


def _row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def _support(entry):
    if entry.unsupported:
        return f"no: {entry.unsupported}"
    return "yes" + "".join(f", also as `{name}`" for name in entry.declared.former_names)


def _tested(kind, written, way=()):
    if not getattr(kind, "service", ""):
        return NO_SERVICE
    if not (names := written[kind.type_name, way]):
        return NO_CASE
    if set(names) & set(TESTED["real"]):
        return REAL
    reasons = [TESTED["unserved"][name] for name in names if name in TESTED["unserved"]]
    return ": ".join([SANDBOX, *reasons[:1]])


def _written():
    """Returns, for each type and path of a property, the names of the contract cases that give it a value."""
    written = defaultdict(list)
    for case in every_case():
        for way in {(), *(way for given in (case.create, case.update, case.replace) for way in _ways(given, ()))}:
            written[all_types()[case.type_name].type_name, way].append(case.name)
    return written


def _ways(value, way):
    if value in (None, "", [], {}):
        return
    yield way
    for item in value if isinstance(value, list) else ():
        yield from _ways(item, way)
    for name, item in value.items() if isinstance(value, dict) else ():
        yield from _ways(item, (*way, name))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
