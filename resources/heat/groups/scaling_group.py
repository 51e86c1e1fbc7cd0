from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from resources.contract import Expansion, Failure, Group, Member, Members, Undecided
from resources.heat.groups.attributes import (
    BY_NAME,
    REFS,
    REFS_MAP,
    GroupType,
    by_name,
    group_attribute,
    of_member,
    output_name,
)
from resources.heat.groups.batches import MOST_MEMBERS, ROLLING, Pace
from resources.heat.groups.capacity import Capacity
from resources.heat.groups.definitions import DEFINITION, POLICIES, member_of
from resources.heat.groups.pool import Pool
from resources.schema import Attribute, Flaw, Integer, Map, did_you_mean, quoted
from resources.values import Values

CAPACITY = Capacity("min_size", "max_size", "desired_capacity", "cooldown")
LEAST = Integer(doc="The fewest members.", required=True, minimum=0, maximum=MOST_MEMBERS, updatable=True)
MOST = Integer(doc="The most members.", required=True, minimum=0, updatable=True)
DESIRED = Integer(doc="How many to start with. A later change resizes the group.", maximum=MOST_MEMBERS, updatable=True)
COOLDOWN = Integer(doc="Seconds after scaling in which further requests are ignored.", updatable=True)


class AutoScalingGroup(GroupType):
    """Resources with one definition, whose number scaling policies change between a minimum and a maximum."""

    type_name = "OS::Heat::AutoScalingGroup"
    any_attribute = True
    references_output = "refs_map"
    properties = {
        "resource": Map(DEFINITION | POLICIES, doc="What each member is.", required=True, updatable=True),
        "min_size": LEAST,
        "max_size": MOST,
        "desired_capacity": DESIRED,
        "cooldown": COOLDOWN,
        "rolling_updates": Map(ROLLING, doc="The pace of updates. Without it, one member at a time.", updatable=True),
    }
    attributes = {
        "current_size": Attribute("How many members there are.", heat_type="integer"),
        "outputs": BY_NAME,
        "outputs_list": Attribute("The same as a list, oldest member first.", heat_type="list"),
        "refs": REFS,
        "refs_map": REFS_MAP,
    }

    def check(self, written: Values) -> Iterable[Flaw]:
        return CAPACITY.check(written)

    def expand(self, group: Group) -> Expansion:
        state, pace = CAPACITY.state(group), Pace.of(group.values.get("rolling_updates"))
        batch = Pool(member_of(group.values["resource"]), state["capacity"], pace, Pace()).expansion(group)
        return replace(batch, state={**state, **batch.state})

    def sample(self, values: Values) -> Mapping[str, Member]:
        try:
            return {"0": member_of(values["resource"])}
        except Undecided:
            return {}

    def samples(self, group: Group) -> Iterator[Mapping[str, Member]]:
        """The members are alike, but groups inside them may each have had removals of their own."""
        for member in self.sample(group.values).values():
            yield from ({name: member} for name in group.existing or ["0"])

    def adjust(self, group: Group, request: Values) -> Values:
        return CAPACITY.adjusted(group, request)

    def stack_output(self, path: Sequence[Any]) -> tuple[str, Sequence[Any]] | None:
        key, *rest = path
        if str(key).startswith("resource."):
            key, rest = "outputs", [*key.split(".", 2)[2:], *rest]
        return (output_name(["outputs", *rest]), ["attributes", *rest]) if key.startswith("outputs") and rest else None

    def look_up(self, state: Values, members: Members, path: Sequence[Any]) -> Any:
        key = str(path[0])
        if key == "current_size":
            return len(members.names)
        if key in ("outputs", "outputs_list"):
            found = by_name(members, path)
            return found if key == "outputs" else list(found.values())
        if key in ("refs", "refs_map"):
            return group_attribute(members, path)
        if not key.startswith("resource."):
            raise Failure(f"the group has no attribute {quoted(key)}. {did_you_mean(key, self.attributes)}".strip())
        _, index, *attribute = key.split(".", 2)
        by_index = {str(n): name for n, name in enumerate(members.names)}
        return of_member(members, by_index.get(index, index), [*attribute, *path[1:]])
