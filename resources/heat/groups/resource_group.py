import itertools
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from resources.contract import Expansion, Group, Member, Members, Undecided
from resources.heat.groups.attributes import BY_NAME, REFS, REFS_MAP, GroupType, group_attribute
from resources.heat.groups.batches import BATCH, MOST_MEMBERS, ROLLING, Pace, Roll
from resources.heat.groups.definitions import DEFINITION, member_of
from resources.schema import Attribute, Integer, ListOf, Map, Text
from resources.values import UNKNOWN, Unknown, Values, derived, dig, has_unknown, map_leaves

INDEX = "%index%"


class ResourceGroup(GroupType):
    """A number of resources with one definition. They are named 0, 1, 2 and so on."""

    type_name = "OS::Heat::ResourceGroup"
    any_attribute = True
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
        if has_unknown([count, values["removal_policies"], values["removal_policies_mode"]]):
            raise Undecided
        removed = _removed(group)
        pace = Pace.of(group.policy.get("batch_create" if group.old is None else "rolling_update"))
        changed = group.old is None or any(group.old.get(key) != values[key] for key in ("resource_def", "index_var"))
        names = _names(count + (pace.spares(count) if pace and changed else 0), removed)
        roll = Roll(names[:count], partial(_member, values), pace, names[count:], changed)
        return roll.expansion(group, [values["resource_def"], values["index_var"]], {"removed": removed})

    def sample(self, values: Values) -> Mapping[str, Member]:
        try:
            return {"0": _member(values, "0")}
        except Undecided:
            return {}

    def look_up(self, state: Values, members: Members, path: Sequence[Any]) -> Any:
        if path[0] == "removed_rsrc_list":
            return dig(sorted(state.get("removed", ())), path[1:])
        return group_attribute(members, path)


def _names(count: int, removed: Collection[str]) -> list[str]:
    return list(itertools.islice((name for name in map(str, itertools.count()) if name not in removed), count))


def _removed(group: Group) -> dict[str, Any]:
    """Each removed name with the entry that removed it: an id no longer tells the name once the member is gone."""
    entries = [entry for policy in group.values["removal_policies"] for entry in policy["resource_list"]]
    listed = {str(entry) for entry in entries}
    forgets = group.values["removal_policies_mode"] == "update"
    earlier: Values = group.state.get("removed", {})
    removed = {name: by for name, by in earlier.items() if not forgets or name in listed or str(by) in listed}
    if not entries:
        return removed
    names = {str(member.reference): name for name, member in group.existing.items()}
    for entry in entries:
        text = str(entry)
        if text in group.existing or (group.old is None and text.isdecimal() and text not in names):
            removed[text] = text
        elif text in names:
            removed[names[text]] = entry
    return removed


def _member(values: Values, name: str) -> Member:
    member, variable = member_of(values["resource_def"]), values.get("index_var", INDEX)

    def indexed(leaf: Any) -> Any:
        if not isinstance(leaf, str) or isinstance(leaf, Unknown):
            return leaf
        if isinstance(variable, Unknown):
            return UNKNOWN
        return derived(leaf.replace(variable, name), leaf) if variable in leaf else leaf

    return Member(member.type_name, map_leaves(member.properties, indexed), member.metadata)
