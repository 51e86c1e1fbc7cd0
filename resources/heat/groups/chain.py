from collections.abc import Mapping

from resources.contract import Expansion, Group, Member, Undecided
from resources.heat.groups.attributes import BY_NAME, REFS, GroupType
from resources.heat.groups.batches import MOST_MEMBERS
from resources.heat.groups.definitions import member_of
from resources.schema import Boolean, ListOf, Map, Text
from resources.values import Unknown, Values, has_unknown


class ResourceChain(GroupType):
    """Resources of different types with the same properties, made one after another. They are named 0, 1, 2..."""

    type_name = "OS::Heat::ResourceChain"
    any_attribute = True
    properties = {
        "resources": ListOf(
            Text(min_length=1), doc="Their types, in order.", required=True, max_length=MOST_MEMBERS, updatable=True
        ),
        "concurrent": Boolean(doc="Whether to make them all at once.", default=False),
        "resource_properties": Map(doc="The properties that each of them gets."),
    }
    attributes = {"refs": REFS, "attributes": BY_NAME}

    def expand(self, group: Group) -> Expansion:
        if isinstance(group.values["resources"], Unknown):
            raise Undecided
        return Expansion({str(n): _member(group.values, n) for n in range(len(group.values["resources"]))})

    def sample(self, values: Values) -> Mapping[str, Member]:
        types, properties = values["resources"], values.get("resource_properties", {})
        if isinstance(types, Unknown) or isinstance(properties, Unknown):
            return {}
        return {str(n): _link(values, kind) for n, kind in enumerate(types) if not has_unknown(kind)}


def _link(values: Values, kind: str) -> Member:
    return member_of({"type": kind, "properties": values.get("resource_properties", {})})


def _member(values: Values, n: int) -> Member:
    link = _link(values, values["resources"][n])
    after = () if n == 0 or values["concurrent"] is True else (str(n - 1),)
    return Member(link.type_name, link.properties, depends_on=after)
