"""Security groups and their rules."""

from ipaddress import ip_interface
from typing import Any

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import boolean, cidr, identifier, integer, one_of, optional, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import QUOTAS
from stacks.sandbox.neutron.bodies import NAME, REQUIRED, Field
from stacks.sandbox.neutron.collection import Collection, grants, lent_ids
from stacks.sandbox.neutron.networks.rbac import is_shared
from stacks.sandbox.neutron.serving import serve

PROTOCOLS = {
    **{"hopopt": 0, "icmp": 1, "igmp": 2, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17, "dccp": 33, "ipv6-encap": 41},
    **{"ipv6-route": 43, "ipv6-frag": 44, "rsvp": 46, "gre": 47, "esp": 50, "ah": 51, "icmpv6": 58, "ipv6-icmp": 58},
    **{"ipv6-nonxt": 59, "ipv6-opts": 60, "ospf": 89, "vrrp": 112, "pgm": 113, "sctp": 132, "udplite": 136},
}
WITH_PORTS = (6, 17, 33, 132, 136)
ICMP = (1, 58)
PORT = Field(optional(integer(-(2**31))), None, put=False)


def _protocol(value: Any) -> str | None:
    if value is None or (name := str(value).lower()) == "any":
        return None
    if name not in PROTOCOLS and not (name.isdecimal() and len(name) < 4 and int(name) < 256):
        message = f"Security group rule protocol {value} not supported. Only protocol values {list(PROTOCOLS)}"
        raise Refusal(
            400, f"{message} and integer representations [0 to 255] are supported.", "SecurityGroupRuleInvalidProtocol"
        )
    return name


def _prefix(value: Any) -> str:
    """Unlike a subnet's range, it keeps its host bits."""
    cidr(value)
    return str(ip_interface(value))


def _ethertype(value: Any) -> Any:
    return one_of("IPv4", "IPv6")(text()(value).lower().replace("ip", "IP"))


class Groups(Collection):
    kind = "security_group"
    path = "/security-groups"
    missing = "SecurityGroupNotFound: Security group {} does not exist"
    fields = {"name": NAME, "stateful": Field(boolean, True)}
    derived = ("security_group_rules", "shared")

    def listing(self, call: Call) -> None:
        default_group(call, call.tenant)

    def derive(self, call: Call, doc: Doc) -> Doc:
        rules = call.store.find("security_group_rule", security_group_id=doc["id"])
        return {
            "security_group_rules": [RULES.view(call, rule) for rule in rules],
            "shared": is_shared(call, doc["id"]),
        }

    def creating(self, call: Call, doc: Doc) -> None:
        given = doc.get("_given", False)
        if not given:
            if doc["name"].lower() == "default":
                raise Refusal(409, "Default security group already exists.", "SecurityGroupDefaultAlreadyExists")
            default_group(call, doc["project_id"])
        call.store.put(self.kind, doc)
        for ethertype in ("IPv4", "IPv6"):
            rule = {"security_group_id": doc["id"], "ethertype": ethertype, "description": None, "_given": given}
            RULES.create(call.elevated(doc["project_id"]), rule | {"direction": "egress"})
            if given:
                RULES.create(
                    call.elevated(doc["project_id"]), rule | {"direction": "ingress", "remote_group_id": doc["id"]}
                )

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        if old.get("_given") and doc["name"] != "default":
            raise Refusal(409, "Updating default security group not allowed.", "SecurityGroupCannotUpdateDefault")
        if doc["name"].lower() == "default" and not old.get("_given"):
            raise Refusal(409, "Default security group already exists.", "SecurityGroupDefaultAlreadyExists")
        if doc["stateful"] != old["stateful"]:
            self._check_unused(call, doc)

    def deleting(self, call: Call, doc: Doc) -> None:
        self._check_unused(call, doc)
        if doc.get("_given") and not call.caller.admin:
            message = "Insufficient rights for removing default security group."
            raise Refusal(409, message, "SecurityGroupCannotRemoveDefault")
        call.store.delete_where("security_group_rule", security_group_id=doc["id"])
        call.store.delete_where("security_group_rule", remote_group_id=doc["id"])

    def _check_unused(self, call: Call, doc: Doc) -> None:
        if call.store.ids("port", security_groups=doc["id"]):
            raise Refusal(409, f"Security Group {doc['id']} in use.", "SecurityGroupInUse")


class Rules(Collection):
    kind = "security_group_rule"
    path = "/security-group-rules"
    missing = "SecurityGroupRuleNotFound: Security group rule {} does not exist"
    fields = {
        "security_group_id": Field(identifier, REQUIRED, put=False),
        "direction": Field(one_of("ingress", "egress"), REQUIRED, put=False),
        "ethertype": Field(_ethertype, "IPv4", put=False),
        "protocol": Field(_protocol, None, put=False),
        "port_range_min": PORT,
        "port_range_max": PORT,
        "remote_ip_prefix": Field(optional(_prefix), None, put=False),
        "remote_group_id": Field(optional(text()), None, put=False),
        "remote_address_group_id": Field(one_of(None), None, put=False),
        "description": Field(text(), "", put=False),
    }
    derived = ("normalized_cidr", "belongs_to_default_sg")

    def sees(self, call: Call, doc: Doc) -> bool:
        return call.owns(doc) or bool(grants(call, doc["security_group_id"]))

    def lent(self, call: Call) -> list[str]:
        groups = lent_ids(call, "security_group")
        return [id for group in groups for id in call.store.ids(self.kind, security_group_id=group)]

    def creating(self, call: Call, doc: Doc) -> None:
        group = GROUPS.get_own(call, doc["security_group_id"], "create_security_group_rule")
        number = PROTOCOLS.get(doc["protocol"]) if doc["protocol"] in (None, *PROTOCOLS) else int(doc["protocol"])
        if doc["ethertype"] == "IPv6" and number in ICMP:
            doc["protocol"], number = "58" if doc["protocol"].isdecimal() else "ipv6-icmp", 58
        if doc["ethertype"] == "IPv4" and number in (41, 43, 44, 58, 59, 60):
            message = f"Invalid ethertype IPv4 for protocol {doc['protocol']}."
            raise Refusal(400, message, "SecurityGroupEthertypeConflictWithProtocol")
        _check_ports(doc, number)
        _check_remote(call, doc)
        prefix = None if (doc["remote_ip_prefix"] or "").endswith("/0") else doc["remote_ip_prefix"]
        same = ("security_group_id", "direction", "ethertype", "port_range_min", "port_range_max", "remote_group_id")
        doc["_meaning"] = str([*(doc[name] for name in same), number, prefix])
        if twin := call.store.first(self.kind, _meaning=doc["_meaning"]):
            raise Refusal(
                409, f"Security group rule already exists. Rule id is {twin['id']}.", "SecurityGroupRuleExists"
            )
        doc["normalized_cidr"] = optional(cidr)(doc["remote_ip_prefix"])
        doc |= {"belongs_to_default_sg": bool(group.get("_given")), "revision_number": 0}


def _check_ports(doc: Doc, protocol: int | None) -> None:
    low, high = doc["port_range_min"], doc["port_range_max"]
    if low is None and high is None:
        return
    if wrong := [port for port in (low, high) if port is not None and not 0 <= port <= 65535]:
        raise Refusal(400, f"Invalid value for port {wrong[0]}", "SecurityGroupInvalidPortValue")
    if protocol is None:
        raise Refusal(
            400, "Must also specify protocol if port range is given.", "SecurityGroupProtocolRequiredWithPorts"
        )
    if protocol in ICMP:
        if low is None:
            message = f"ICMP code (port-range-max) {high} is provided but ICMP type (port-range-min) is missing."
            raise Refusal(400, message, "SecurityGroupMissingIcmpType")
        if max(low, high or 0) > 255:
            raise Refusal(
                400, "Invalid value for ICMP type or code. It must be 0 to 255.", "SecurityGroupInvalidIcmpValue"
            )
    elif protocol not in WITH_PORTS:
        message = f"Port cannot be specified for protocol {doc['protocol']}."
        raise Refusal(400, message, "SecurityGroupInvalidProtocolForPort")
    elif 0 in (low, high):
        raise Refusal(400, "Invalid value for port 0", "SecurityGroupInvalidPortValue")
    elif low is None or high is None or low > high:
        message = "For TCP/UDP protocols, port_range_min must be <= port_range_max"
        raise Refusal(400, message, "SecurityGroupInvalidPortRange")
    elif (low, high) == (1, 65535):
        doc |= {"port_range_min": None, "port_range_max": None}


def _check_remote(call: Call, doc: Doc) -> None:
    prefix = doc["remote_ip_prefix"]
    if prefix and doc["remote_group_id"]:
        message = "Only one of remote_ip_prefix or remote_group_id or remote_address_group_id may be provided."
        raise Refusal(400, message, "SecurityGroupMultipleRemoteEntites")
    if prefix and f"IPv{ip_interface(prefix).version}" != doc["ethertype"]:
        message = f"Conflicting value ethertype {doc['ethertype']} for CIDR {prefix}"
        raise Refusal(400, message, "SecurityGroupRuleParameterConflict")
    if doc["remote_group_id"]:
        GROUPS.get(call, doc["remote_group_id"])


GROUPS = serve(Groups(), quota=True)
RULES = serve(Rules(), quota=True)


def default_group(call: Call, tenant: str) -> str:
    """Each tenant gets one when it first needs it."""
    if id := next(iter(call.store.ids("security_group", _default_of=tenant)), None):
        return id
    if QUOTAS.exceeded(call.store, tenant, security_group_rule=4):
        raise Refusal(409, "Quota exceeded for resources: ['security_group_rule'].", "OverQuota")
    given = {"name": "default", "description": "Default security group", "_given": True, "_default_of": tenant}
    return str(GROUPS.create(call.elevated(tenant), given)["id"])
