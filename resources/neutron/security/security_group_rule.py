from collections.abc import Iterable
from typing import Any

from resources.contract import Blocker, Claim, Context, Failure
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.properties import not_both
from resources.neutron.security import rules
from resources.schema import Flaw, Reference
from resources.values import Values, has_unknown


class SecurityGroupRule(NeutronObject):
    """One rule of a security group, for when groups refer to each other."""

    type_name = "OS::Neutron::SecurityGroupRule"
    extension = "security-group"
    path, singular, plural = "/security-group-rules", "security_group_rule", "security_group_rules"
    properties = {
        "security_group": Reference("security_group", doc="The group that it belongs to.", required=True),
        **rules.FIELDS,
        "protocol": rules.Protocol(doc='A name such as udp, a number, or "any".', default="tcp"),
        "remote_group": Reference("security_group", doc="The group at the other end."),
    }
    renamed = {"security_group": "security_group_id", "remote_group": "remote_group_id"}

    def check(self, written: Values) -> Iterable[Flaw]:
        yield from not_both(written, "remote_group", "remote_ip_prefix")
        yield from rules.reversed_ports(written, written.get("protocol", "tcp"))

    def fields(self, ctx: Context, values: Values) -> dict[str, Any]:
        return rules.sent(super().fields(ctx, values))

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        """A rule cannot be changed, so it cannot drift."""
        return dict(recorded) | ({"description": row["description"]} if "description" in recorded else {})

    def claims(self, values: Values) -> Iterable[Claim]:
        if not has_unknown([value for name, value in values.items() if name != "description"]):
            yield Claim("rule", f"{_meaning(values)} in {values['security_group']}", "security_group")

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if not blockers.refused_as(error, "SecurityGroupRuleExists"):
            return super().obstacles(ctx, values, error)
        group = values["security_group"]
        return [
            Blocker("security_group_rule", rule["id"], held_by=group, relation="lets the same traffic through")
            for rule in api.rows(ctx, self.plural, security_group_id=group)
            if rules.meaning(rule) == _meaning(values)
        ]


def _meaning(values: Values) -> str:
    return rules.meaning({**values, "remote_group_id": values.get("remote_group")})
