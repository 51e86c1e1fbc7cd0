from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from resources.contract import Expansion, Group, Member, Members, Undecided
from resources.heat.groups.attributes import BY_NAME, REFS, REFS_MAP, GroupType, group_attribute
from resources.heat.groups.batches import BATCH, MOST_MEMBERS, ROLLING, Pace, Roll
from resources.heat.groups.definitions import DEFINITION, member_of
from resources.heat.groups.removals import Removals
from resources.schema import Attribute, Integer, ListOf, Map, Text
from resources.values import UNKNOWN, Unknown, Values, derived, dig, has_unknown, map_leaves

INDEX = "%index%"


class ResourceGroup(GroupType):
    """A number of resources with one definition. They are named 0, 1, 2 and so on."""

    type_name = "OS::Heat::ResourceGroup"
    any_attribute = True
    references_output = "refs_map"
    properties = {
        "count": Integer(doc="How many members.", default=1, minimum=0, maximum=MOST_MEMBERS, updatable=True),
        "resource_def": Map(DEFINITION, doc="What each member is.", required=True, updatable=True),
        "index_var": Text(doc="Text in the properties that stands for the member's name.", default=INDEX, min_length=3),
        "removal_policies": ListOf(
            Map({"resource_list": ListOf(doc="Names or ids of members.", default=[])}),
            doc="Members to remove. Their names are not used again.",
            default=[],
            updatable=True,
        ),
        "removal_policies_mode": Text(
            doc="Whether removal_policies adds to the names removed so far (append) or replaces them (update).",
            default="append",
            allowed=("append", "update"),
            updatable=True,
        ),
    }
    attributes = {
        "refs": REFS,
        "refs_map": REFS_MAP,
        "attributes": BY_NAME,
        "removed_rsrc_list": Attribute("The names that removal policies have taken out of use.", heat_type="list"),
    }
    update_policy = {
        "rolling_update": Map(ROLLING, doc="Update the members in batches."),
        "batch_create": Map(BATCH, doc="Create the members in batches."),
    }

    def expand(self, group: Group) -> Expansion:
        values, count = group.values, group.values["count"]
        if isinstance(count, Unknown) or _list_is_unknown(values):
            raise Undecided
        removals = Removals(group)
        pace = Pace.of(group.policy.get("batch_create" if group.old is None else "rolling_update"))
        changed = group.old is None or any(group.old.get(key) != values[key] for key in ("resource_def", "index_var"))
        names = removals.names(count + (pace.spares(count) if pace and changed else 0))
        surplus = group.existing.keys() - set(names[:count])
        # Members that were made only to stand in during a rolling update go whatever the removal list says.
        spares = surplus.intersection(group.state.get("spares", ())) | (set(names[count:]) - surplus)
        removals.refuse_to_guess(surplus - spares)
        state = {**removals.state(), **({"spares": sorted(spares)} if spares else {})}
        roll = Roll(names[:count], partial(_member, values), pace, names[count:], changed)
        return roll.expansion(group, [values["resource_def"], values["index_var"]], state)

    def sample(self, values: Values) -> Mapping[str, Member]:
        return _sample(values, "0")

    def samples(self, group: Group) -> Iterator[Mapping[str, Member]]:
        values, count = group.values, group.values["count"]
        removals = None if _list_is_unknown(values) else Removals(group)
        # Where no members are known, an id in the list may stand for any index.
        if removals is None or not (group.existing or all(entry.name for entry in removals.entries.values())):
            yield _sample(values, UNKNOWN)
            return
        for name in removals.names(1 if isinstance(count, Unknown) else max(count, 1)):
            yield _sample(values, name)

    def look_up(self, state: Values, members: Members, path: Sequence[Any]) -> Any:
        if path[0] == "removed_rsrc_list":
            return dig(sorted(state.get("removed", ())), path[1:])
        return group_attribute(members, path)


def _list_is_unknown(values: Values) -> bool:
    return has_unknown([values["removal_policies"], values["removal_policies_mode"]])


def _sample(values: Values, name: str) -> Mapping[str, Member]:
    try:
        return {"0" if isinstance(name, Unknown) else name: _member(values, name)}
    except Undecided:
        return {}


def _member(values: Values, name: str) -> Member:
    member, variable = member_of(values["resource_def"]), values.get("index_var", INDEX)

    def indexed(leaf: Any) -> Any:
        if not isinstance(leaf, str) or isinstance(leaf, Unknown):
            return leaf
        if isinstance(variable, Unknown) or (isinstance(name, Unknown) and variable in leaf):
            return UNKNOWN
        return derived(leaf.replace(variable, name), leaf) if variable in leaf else leaf

    return Member(member.type_name, map_leaves(member.properties, indexed), member.metadata)
