"""The rules of a QoS policy. A policy has at most one of each kind in each direction."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from resources.contract import Claim
from resources.neutron.properties import TENANT_ID, known
from resources.neutron.unique import UniqueObject
from resources.schema import Integer, Reference, Text
from resources.values import Values

_OWNER = {
    "policy": Reference("qos_policy", doc="The policy that it belongs to.", required=True),
    "tenant_id": replace(TENANT_ID, doc="Has no effect: a rule belongs to the project of its policy."),
}
_DSCP_MARKS = (0, *range(8, 41, 2), 46, 48, 56)


def _direction(*further: str) -> Text:
    allowed = ("egress", "ingress", *further)
    return Text(doc="Which traffic, as the guest sees it.", updatable=True, default="egress", allowed=allowed)


def _amount(doc: str) -> Integer:
    return Integer(doc=doc, required=True, updatable=True, minimum=0)


class QoSRule(UniqueObject):
    identity: ClassVar[tuple[str, ...]] = ("direction",)
    kind = "qos_rule"
    admin_only = True
    unsent = frozenset({"policy", "tenant_id"})
    goes_with = ("policy",)

    def claims(self, values: Values) -> Iterable[Claim]:
        parts = [values.get(name) for name in (*self.identity, "policy")]
        if known(*parts):
            yield Claim(self.singular.replace("_", " "), " in ".join(map(str, parts)), "policy", enforced=False)


class QoSBandwidthLimitRule(QoSRule):
    """Limits a port's bandwidth."""

    type_name = "OS::Neutron::QoSBandwidthLimitRule"
    extension = "qos"
    singular, plural = "bandwidth_limit_rule", "bandwidth_limit_rules"
    path = "/qos/policies/{policy}/bandwidth_limit_rules"
    properties = {
        **_OWNER,
        "max_kbps": _amount("The limit, in kilobits a second."),
        "max_burst_kbps": Integer(
            doc="How far a burst may pass it, in kilobits.", updatable=True, default=0, minimum=0
        ),
        "direction": _direction(),
    }


class QoSDscpMarkingRule(QoSRule):
    """Marks a port's outgoing packets."""

    type_name = "OS::Neutron::QoSDscpMarkingRule"
    extension = "qos"
    singular, plural = "dscp_marking_rule", "dscp_marking_rules"
    path = "/qos/policies/{policy}/dscp_marking_rules"
    properties = {**_OWNER, "dscp_mark": Integer(doc="The mark.", required=True, updatable=True, allowed=_DSCP_MARKS)}
    identity = ()


class QoSMinimumBandwidthRule(QoSRule):
    """Guarantees a port some bandwidth."""

    type_name = "OS::Neutron::QoSMinimumBandwidthRule"
    extension = "qos"
    singular, plural = "minimum_bandwidth_rule", "minimum_bandwidth_rules"
    path = "/qos/policies/{policy}/minimum_bandwidth_rules"
    properties = {**_OWNER, "min_kbps": _amount("The guarantee, in kilobits a second."), "direction": _direction()}


class QoSMinimumPacketRateRule(QoSRule):
    """Guarantees a port some packet rate."""

    type_name = "OS::Neutron::QoSMinimumPacketRateRule"
    extension = "qos-pps-minimum"
    singular, plural = "minimum_packet_rate_rule", "minimum_packet_rate_rules"
    path = "/qos/policies/{policy}/minimum_packet_rate_rules"
    properties = {
        **_OWNER,
        "min_kpps": _amount("The guarantee, in thousands of packets a second."),
        "direction": _direction("any"),
    }
