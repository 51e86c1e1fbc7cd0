"""Turns what is known of the stack behind an OS::Heat::Stack into effects of that one resource."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from resources.contract import Effect, Impact, ResourceType
from resources.registry import all_types
from resources.values import Values
from stacks.plan.decide import Action

DOUBT = ", depending on a value that is not known yet"
WIPED_BY_UPDATES = ("server", "stack")  # kinds; Heat calls a rebuild, and any change inside a stack, an update


def stop_in(steps: Iterable[Values]) -> str:
    """Say where a plan stops and why; empty if it does not. Steps are as `plan_data` gives them."""
    stops = (step for step in steps if step["action"] == Action.STOP)
    return next((f"would stop at {step['path'] or 'its start'}: {step['because']}" for step in stops), "")


def planned_effects(steps: Iterable[Values]) -> Iterator[Effect]:
    """Yield the effects of a plan's steps, each with the thing that it is about as its target."""
    for step in steps:
        doubt = "" if step["certain"] else DOUBT
        for effect in step["effects"]:
            own = step["physical_id"], _kind(step["type_name"])
            target, kind = (effect["target"], effect["target_kind"]) if effect["target"] else own
            yield Effect(Impact(effect["impact"]), _at(step["path"], effect["detail"] + doubt), target, kind)


def removal_effects(rows: Iterable[Values], detail: str) -> Iterator[Effect]:
    """Yield what it costs if these rows of a listing in Heat's API go. A type that Anneal lacks may hold data."""
    for row in rows:
        if row["physical_resource_id"] and not _link(row, "nested"):
            yield _about(row, Impact.DESTROYS, detail)
            known = all_types().get(row["resource_type"])
            if not isinstance(known, ResourceType) or known.holds_data or known.kind in WIPED_BY_UPDATES:
                yield _about(row, Impact.LOSES_DATA, "any data in it goes with it")


def heat_effects(changes: Mapping[str, Sequence[Values]], rows: Sequence[Values]) -> Iterator[Effect]:
    """Yield the effects of Heat's own preview, given the listing of all that the stack has now.

    Heat lists as replaced whatever might be, and gives no id for it, nor the nested stack that it is in.
    """
    deleted, updated = ({row["physical_resource_id"] for row in changes[group]} for group in ("deleted", "updated"))
    replaced = {(row["resource_identity"]["stack_id"], row["resource_name"]) for row in changes["replaced"]}
    nested = {_link(row, "nested") for row in rows}
    for row in rows:
        stack_id, name = _link(row, "stack"), row["resource_name"]
        if row["physical_resource_id"] in deleted:
            yield from removal_effects([row], "it is deleted")
        elif (stack_id, name) in replaced or (stack_id in nested and ("None", name) in replaced):
            yield from removal_effects([row], "Heat may replace it")
        elif row["physical_resource_id"] in updated and _kind(row["resource_type"]) in WIPED_BY_UPDATES:
            yield _about(row, Impact.LOSES_DATA, "Heat does not say whether its update keeps its data")


def in_region(effects: Iterable[Effect], region: str) -> list[Effect]:
    """Return the effects with the region in their targets, since a name there may be another thing's name here."""
    return [replace(effect, target=f"{effect.target} in {region}") if effect.target else effect for effect in effects]


def _about(row: Values, impact: Impact, detail: str) -> Effect:
    return Effect(impact, _at(row["resource_name"], detail), row["physical_resource_id"], _kind(row["resource_type"]))


def _at(path: str, detail: str) -> str:
    return f"at {path} in its stack, {detail}"


def _kind(type_name: str) -> str:
    known = all_types().get(type_name)
    return known.kind if isinstance(known, ResourceType) else ""


def _link(row: Values, relation: str) -> str:
    """Return the id of the stack that a row links to."""
    return next((str(link["href"]).rpartition("/")[2] for link in row["links"] if link["rel"] == relation), "")
