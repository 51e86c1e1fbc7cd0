from collections.abc import Callable, Iterable
from typing import Any

from resources import marks
from resources.contract import Blocker, Claim, Context, Effect, Failure, Impact
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.properties import not_both
from resources.neutron.security import rules
from resources.neutron.security.security_group import inline_meanings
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
    kind = rules.KIND
    goes_with = ("security_group", "remote_group")

    def check(self, written: Values) -> Iterable[Flaw]:
        yield from not_both(written, "remote_group", "remote_ip_prefix")
        yield from rules.reversed_ports(written, written.get("protocol", "tcp"))

    def check_among(self, written: Values, sibling: Callable[[Any], Values]) -> Iterable[Flaw]:
        """Refuse a rule that its group lists too. It would be taken over, and deleting it would cut the group's."""
        traffic = {name: value for name, value in written.items() if name not in ("security_group", "description")}
        inline = inline_meanings(sibling(written.get("security_group")).get("rules"))
        usual = {name: declared.default for name, declared in self.properties.items()}
        if inline and not has_unknown(traffic) and _meaning(usual | traffic) in inline:
            yield Flaw(("security_group",), "already has this rule among its own rules", "Remove one of the two.")

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        """Compare the traffic as a whole, so that 6 for tcp, or 0.0.0.0/0 for anywhere, is no change."""
        if name == "security_group":
            return super().satisfies(ctx, row, name, values)
        if name == "description":
            return bool(marks.unmarked(row["description"]) == values.get(name, ""))
        return not has_unknown(values) and rules.meaning(row) == _meaning(values)

    def twin(self, ctx: Context, values: Values) -> Values | None:
        rows = [row for row in self._alike(ctx, values) if not marks.token_in(row["description"])]
        return next((row for row in rows if values.get("description") in (None, row["description"])), None)

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        """Report a takeover. The rule may be one of the SecurityGroup resource's own, which no claim shows."""
        if has_unknown(values) or not self.twin(ctx, values):
            return []
        group = values["security_group"]
        return [Effect(Impact.REACHES, f"it takes over a rule that the group {group} has", group, "security_group")]

    def fields(self, ctx: Context, values: Values) -> dict[str, Any]:
        return rules.sent(super().fields(ctx, values))

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        """Return the recorded values: a rule cannot be changed, so it cannot drift."""
        return dict(recorded) | ({"description": row["description"]} if "description" in recorded else {})

    def claims(self, values: Values) -> Iterable[Claim]:
        if not has_unknown([value for name, value in values.items() if name != "description"]):
            yield Claim("rule", f"{_meaning(values)} in {values['security_group']}", "security_group", enforced=False)

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if not blockers.refused_as(error, "SecurityGroupRuleExists"):
            return super().obstacles(ctx, values, error)
        group, relation = values["security_group"], "lets the same traffic through"
        return [Blocker(self.kind, rule["id"], held_by=group, relation=relation) for rule in self._alike(ctx, values)]

    def _alike(self, ctx: Context, values: Values) -> list[api.Row]:
        rows = api.rows(ctx, self.plural, security_group_id=values["security_group"])
        return [row for row in rows if rules.meaning(row) == _meaning(values)]


def _meaning(values: Values) -> str:
    return rules.meaning({**values, "remote_group_id": values.get("remote_group")})
