from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from resources import marks
from resources.contract import (
    Blocker,
    Change,
    Context,
    Done,
    Effect,
    Held,
    Impact,
    NotFound,
    NotYet,
    Observation,
    QuotaUse,
    Thing,
)
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.properties import DESCRIPTION, NAME, maps_in
from resources.neutron.security import rules
from resources.rest import going_along
from resources.schema import Boolean, Flaw, ListOf, Map, Reference, Text
from resources.values import UNKNOWN, Values, has_unknown

_RULE = Map(
    {
        **rules.FIELDS,
        "remote_mode": Text(
            doc="Which of remote_ip_prefix and remote_group_id counts. The other is ignored.",
            default="remote_ip_prefix",
            allowed=("remote_ip_prefix", "remote_group_id"),
        ),
        "remote_group_id": Reference("security_group", doc="The group at the other end. By default this one."),
    }
)
_ALL_EGRESS: list[Values] = [{"direction": "egress", "ethertype": family} for family in ("IPv4", "IPv6")]


class SecurityGroup(NeutronObject):
    """A set of firewall rules for ports. Unless a rule is for egress, all egress is allowed."""

    type_name = "OS::Neutron::SecurityGroup"
    extension = "security-group"
    kind = "security_group"
    path, singular, plural = "/security-groups", "security_group", "security_groups"
    properties = {
        "name": NAME,
        "description": DESCRIPTION,
        "rules": ListOf(_RULE, doc="The traffic to let through.", updatable=True, default=[], ordered=False),
        "stateful": Boolean(doc="Whether replies pass without a rule of their own.", updatable=True),
    }
    resets = {"stateful": True}
    separate = frozenset({"rules"})
    hindered = frozenset({"stateful"})

    def check(self, written: Values) -> Iterable[Flaw]:
        if written.get("name") == "default":
            yield Flaw(("name",), 'cannot be "default", which Neutron keeps for the project\'s own group')
        for index, rule in enumerate(written["rules"] if isinstance(written.get("rules"), list) else ()):
            if isinstance(rule, dict):
                yield from rules.reversed_ports(rule, rule.get("protocol"), ("rules", index))

    def noted(self, row: Values, values: Values) -> Values:
        """Note the rules that the group was born with, which on some clouds are more than the two for egress."""
        return {"inherited": [rule["id"] for rule in _strangers(row, _wanted(row["id"], values.get("rules")), ())]}

    def set_apart(self, ctx: Context, thing: Thing, name: str, value: Any) -> None:
        """Set the rules. It adds before it removes, so that traffic which both versions allow is never cut off."""
        row = self.get(ctx, thing)
        held = {rules.meaning(rule): rule for rule in row["security_group_rules"]}
        wanted = _wanted(row["id"], value)
        # A rule's description cannot be changed, and one that a SecurityGroupRule made will go with it.
        stale = [rule for key, rule in held.items() if key in wanted and _mislabelled(rule, wanted[key])]
        _remove(ctx, stale)
        if missing := [rule for key, rule in wanted.items() if key not in held or held[key] in stale]:
            body = [{**rule, "security_group_id": row["id"]} for rule in missing]
            ctx.cloud.call("network", "POST", "/security-group-rules", {"security_group_rules": body})
        if "inherited" in thing.data:
            _remove(ctx, _strangers(row, wanted, thing.data["inherited"]))
        elif _limits_egress(value):  # a new group keeps what it was born with, except for egress
            _remove(ctx, [rule for rule in _strangers(row, wanted, ()) if rule["direction"] == "egress"])

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if "inherited" not in thing.data:  # it was adopted, so nothing tells whose its other rules are
            thing = replace(thing, data=self.noted(self.get(ctx, thing), thing.values))
        return super().update(ctx, thing, change)

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        if "rules" not in change.names:
            return []
        row, written = self.get(ctx, thing), change.values["rules"]
        own = _wanted(row["id"], thing.values.get("rules"))
        wanted = _wanted(row["id"], [rule for rule in maps_in(written) if not has_unknown(rule)])
        verb = "may be" if has_unknown(written) else "is"
        effects = []
        for rule in _strangers(row, wanted, (thing.data or self.noted(row, thing.values)).get("inherited", ())):
            detail = f"the rule for {rules.meaning(rule)} {verb} removed"
            reached = Effect(Impact.REACHES, f"{detail}, which something else added", rule["id"], rules.KIND)
            effects.append(Effect(Impact.INTERRUPTS, detail) if rules.meaning(rule) in own else reached)
        for rule in row["security_group_rules"]:
            if rules.meaning(rule) in wanted and marks.token_in(rule.get("description")):
                detail = f"another resource's rule for {rules.meaning(rule)} becomes its own"
                effects.append(Effect(Impact.REACHES, detail, rule["id"], rules.KIND, takes_over=True))
        return effects

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        """Name the rules that others added to it, and those of other groups that have it at their other end."""
        row = self.get(ctx, thing)
        own, inherited = _wanted(row["id"], thing.values.get("rules")), thing.data.get("inherited", ())
        added = [rule for rule in row["security_group_rules"] if rules.meaning(rule) not in own]
        effects = going_along(rules.KIND, [rule for rule in added if rule["id"] not in inherited], "rule")
        for rule in api.rows(ctx, "security_group_rules", remote_group_id=row["id"]):
            if (group := rule["security_group_id"]) != row["id"]:
                detail = f"the group {group} loses a rule that refers to it"
                if marks.token_in(rule.get("description")):  # it is a resource of its own
                    effects.append(Effect(Impact.DESTROYS, detail, rule["id"], rules.KIND))
                else:
                    effects.append(Effect(Impact.REACHES, detail, group, self.kind))
        return effects

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        """A new group has the two rules for egress until its own have been added."""
        written = values.get("rules", [])
        known = [rule for rule in maps_in(written) if not has_unknown([rule.get(name) for name in rules.FIELDS])]
        wanted = _wanted("", known)
        unknown = len(written) - len(known) if isinstance(written, list) else UNKNOWN
        passing = {rules.meaning(rule) for rule in _ALL_EGRESS} - wanted.keys()
        yield from super().quota_use(values)
        yield from (QuotaUse(self.service, rules.KIND, part=meaning) for meaning in wanted)
        yield from (QuotaUse(self.service, rules.KIND, held=Held.WHILE_CREATING) for _ in passing)
        if unknown:
            yield QuotaUse(self.service, rules.KIND, unknown, part="not known yet")

    def hindrances(self, ctx: Context, thing: Thing, change: Change) -> list[Blocker]:
        same = self.get(ctx, thing).get("stateful", True) == change.values.get("stateful", True)
        return [] if same else self.blockers(ctx, thing)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        seen = super().observe(ctx, thing)
        row, recorded = seen.attributes["show"], thing.values.get("rules", [])
        held = {rules.meaning(rule) for rule in row["security_group_rules"]}
        present = [rule for rule in recorded if rules.meaning(_sent(row["id"], rule)) in held]
        notes = thing.data or self.noted(row, thing.values)
        added = _strangers(row, _wanted(row["id"], recorded), notes["inherited"])
        values = {**seen.values, "rules": present + [_written(rule) for rule in added]}
        return replace(seen, values=values)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        ports = api.rows(ctx, "ports", security_groups=thing.physical_id)
        members = [port for port in ports if thing.physical_id in port["security_groups"]]
        return blockers.ports(ctx, members, "is in this security group")


def _sent(group: str, rule: Values) -> Values:
    fields = rules.sent({name: value for name, value in rule.items() if name in rules.FIELDS})
    if rule.get("remote_mode") == "remote_group_id":
        fields.pop("remote_ip_prefix", None)
        fields["remote_group_id"] = rule.get("remote_group_id", group)
    return fields


def _written(rule: Values) -> Values:
    fields = {name: rule[name] for name in (*rules.FIELDS, "remote_group_id") if rule.get(name) not in (None, "")}
    return fields | {"remote_mode": "remote_group_id" if "remote_group_id" in fields else "remote_ip_prefix"}


def inline_meanings(written: Any) -> set[str]:
    """Return the meanings of a group's rules as a template writes them, without those that name a group."""
    plain = [
        rule for rule in maps_in(written) if not has_unknown(rule) and rule.get("remote_mode") != "remote_group_id"
    ]
    return {rules.meaning(_sent("", {"direction": "ingress", "ethertype": "IPv4", **rule})) for rule in plain}


def _limits_egress(written: list[Values] | None) -> bool:
    return any(rule["direction"] == "egress" for rule in written or ())


def _wanted(group: str, written: list[Values] | None) -> dict[str, Values]:
    wanted = [_sent(group, rule) for rule in written or ()] + ([] if _limits_egress(written) else _ALL_EGRESS)
    return {rules.meaning(rule): rule for rule in wanted}


def _mislabelled(held: Values, wanted: Values) -> bool:
    if wanted in _ALL_EGRESS:
        return False
    return bool((held.get("description") or "") != wanted.get("description", ""))


def _strangers(row: Values, wanted: Values, inherited: Iterable[str]) -> list[Values]:
    """Return the rules that were added by hand or are no longer wanted. One with a token is another resource's."""
    return [
        rule
        for rule in row["security_group_rules"]
        if rules.meaning(rule) not in wanted
        and rule["id"] not in inherited
        and marks.unmarked(rule.get("description")) == (rule.get("description") or "")
    ]


def _remove(ctx: Context, unwanted: list[Values]) -> None:
    for rule in unwanted:
        with suppress(NotFound):
            ctx.cloud.call("network", "DELETE", api.path("security-group-rules", rule["id"]))
