"""AWS::EC2::SecurityGroup."""

from resources.aws.ec2.translated import Translated, maps_in
from resources.contract import Change, Context, Done, Failure, NotYet, Thing
from resources.neutron import api
from resources.neutron.security import security_group
from resources.neutron.security.rules import Protocol
from resources.schema import Cidr, Formatted, Integer, ListOf, Map, Reference, Text
from resources.values import Values

_DIRECTIONS = {"SecurityGroupIngress": "ingress", "SecurityGroupEgress": "egress"}
_RULE = Map(
    {
        "IpProtocol": Protocol(doc="A name such as tcp, a number, or -1 for any."),
        "FromPort": Integer(doc="The first port, or the ICMP type; -1 for any.", minimum=-1, maximum=65535),
        "ToPort": Integer(doc="The last port, or the ICMP code; -1 for any.", minimum=-1, maximum=65535),
        "CidrIp": Cidr(doc="The addresses at the other end."),
        "SourceSecurityGroupId": Reference("security_group", doc="The group at the other end."),
        "SourceSecurityGroupName": Reference("security_group", doc="The same, by name."),
        "SourceSecurityGroupOwnerId": Formatted(doc="The id of the project that must own that group."),
    }
)


class SecurityGroup(Translated):
    """A Neutron security group. Unless it has a rule for egress, all egress is allowed."""

    type_name = "AWS::EC2::SecurityGroup"
    inner = security_group.SecurityGroup()
    properties = {
        "GroupDescription": Text(doc="What it is for.", required=True, max_length=255),
        "VpcId": Text(doc="The network that it is meant for. A Neutron group works on every one."),
        "SecurityGroupIngress": ListOf(_RULE, doc="The traffic to let in.", default=[], updatable=True, ordered=False),
        "SecurityGroupEgress": ListOf(_RULE, doc="The traffic to let out.", updatable=True, ordered=False),
    }
    meanings = {"GroupDescription": "description", **dict.fromkeys(_DIRECTIONS, "rules")}

    def translate(self, given: Values) -> Values:
        def spelled(rule: object) -> object:
            return (
                {**rule, "IpProtocol": "any"}
                if isinstance(rule, dict) and str(rule.get("IpProtocol")) == "-1"
                else rule
            )

        listed = {name: given[name] for name in _DIRECTIONS if isinstance(given.get(name), list)}
        return {**given, **{name: [spelled(rule) for rule in rules] for name, rules in listed.items()}}

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        _check_owners(ctx, values)
        return super().create(ctx, values)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        _check_owners(ctx, change.values)
        return super().update(ctx, thing, change)

    def reshaped(self, values: Values) -> Values:
        return {"rules": [_rule(rule, way) for name, way in _DIRECTIONS.items() for rule in maps_in(values.get(name))]}


def _check_owners(ctx: Context, values: Values) -> None:
    for rule in (rule for name in _DIRECTIONS for rule in maps_in(values.get(name))):
        if (owner := rule.get("SourceSecurityGroupOwnerId")) and (group := _peer(rule)):
            row = ctx.cloud.call("network", "GET", api.path("security-groups", group))["security_group"]
            if row["project_id"] != owner:
                raise Failure(f"The security group {group} belongs to project {row['project_id']}, not to {owner}.")


def _peer(rule: Values) -> str | None:
    return rule.get("SourceSecurityGroupId") or rule.get("SourceSecurityGroupName")


def _rule(rule: Values, direction: str) -> Values:
    fields = {"IpProtocol": "protocol", "FromPort": "port_range_min", "ToPort": "port_range_max"}
    sent = {field: rule[name] for name, field in fields.items() if rule.get(name, -1) != -1}
    if sent.get("protocol") in ("tcp", "udp") and sent.get("port_range_min") == 0:
        sent["port_range_min"] = 1  # EC2 spells "every port" 0 to 65535, and Neutron has no port 0
    if group := _peer(rule):
        sent |= {"remote_mode": "remote_group_id", "remote_group_id": group}
    elif "CidrIp" in rule:
        sent |= {"remote_ip_prefix": rule["CidrIp"], "ethertype": "IPv6" if ":" in rule["CidrIp"] else "IPv4"}
    return {**sent, "direction": direction}
