"""QoS policies and their rules."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

from stacks.sandbox.core.calls import Call, Refusal, public
from stacks.sandbox.core.checks import boolean, identifier, integer, one_of, optional
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.bodies import NAME, REQUIRED, Field
from stacks.sandbox.neutron.collection import Collection, grants, lent_ids
from stacks.sandbox.neutron.networks.rbac import SHARED, USERS, is_shared, lend_to_all
from stacks.sandbox.neutron.serving import serve

QOS_POLICY = Field(optional(identifier), None)
DSCP_MARKS = (0, *range(8, 42, 2), 44, 46, 48, 56)
DIRECTION = Field(one_of("egress", "ingress"), "egress")


class Policies(Collection):
    kind = "qos_policy"
    singular = "policy"
    path = "/qos/policies"
    admin_writes = True
    missing = "QosPolicyNotFound: QoS policy {} could not be found."
    fields = {"name": NAME, "shared": Field(boolean, False), "is_default": Field(boolean, False)}
    derived = ("rules",)

    def derive(self, call: Call, doc: Doc) -> Doc:
        rules = [
            {**things.view(call, rule), "type": things.kind.removesuffix("_rule")}
            for things in RULES
            for rule in call.store.find(things.kind, qos_policy_id=doc["id"])
        ]
        return {"rules": rules, "shared": is_shared(call, doc["id"])}

    def creating(self, call: Call, doc: Doc) -> None:
        self.updating(call, doc, doc, doc)

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        if doc["is_default"] and call.store.others(self.kind, doc, "project_id", "is_default"):
            message = f"A default QoS policy exists for project {doc['project_id']}."
            raise Refusal(409, message, "QoSPolicyDefaultAlreadyExists")
        if "shared" in given:
            lend_to_all(call, self.kind, doc, SHARED, given["shared"])

    def deleting(self, call: Call, doc: Doc) -> None:
        for kind, field in USERS[self.kind]:
            if user := call.store.first(kind, **{field: doc["id"]}):
                raise Refusal(409, f"QoS Policy {doc['id']} is used by {kind} {user['id']}.", "QosPolicyInUse")
        for things in RULES:
            call.store.delete_where(things.kind, qos_policy_id=doc["id"])


POLICIES = serve(Policies())


def check_policy(call: Call, given: Doc) -> None:
    if given.get("qos_policy_id"):
        POLICIES.get(call, given["qos_policy_id"])


class Rules(Collection):
    standard = False
    admin_writes = True
    parent = (POLICIES, "qos_policy_id")
    missing = "QosRuleNotFound: QoS rule {} could not be found."
    unique_by: ClassVar[tuple[str, ...]] = ("qos_policy_id", "direction")

    @cached_property
    def writable(self) -> Mapping[str, Field]:
        """A rule has no owner but its policy's, and Neutron refuses to be told one."""
        return self.fields

    def view(self, call: Call, doc: Doc) -> Doc:
        return {name: value for name, value in public(doc).items() if name != "project_id"}

    def sees(self, call: Call, doc: Doc) -> bool:
        return call.owns(doc) or bool(grants(call, doc["qos_policy_id"]))

    def lent(self, call: Call) -> list[str]:
        return [id for policy in lent_ids(call, "qos_policy") for id in call.store.ids(self.kind, qos_policy_id=policy)]

    def creating(self, call: Call, doc: Doc) -> None:
        self.updating(call, doc, doc, doc)

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        if twins := call.store.others(self.kind, doc, *self.unique_by):
            message = f"Rule {self.kind.removesuffix('_rule')} conflicts with rule {min(twins)} which already exists"
            raise Refusal(409, f"{message} in QoS Policy {doc['qos_policy_id']}.", "QoSRulesConflict")


class BandwidthLimits(Rules):
    kind = "bandwidth_limit_rule"
    path = "/qos/policies/{policy}/bandwidth_limit_rules"
    fields = {"max_kbps": Field(integer(), REQUIRED), "max_burst_kbps": Field(integer(), 0), "direction": DIRECTION}


class DscpMarkings(Rules):
    kind = "dscp_marking_rule"
    path = "/qos/policies/{policy}/dscp_marking_rules"
    fields = {"dscp_mark": Field(lambda mark: one_of(*DSCP_MARKS)(integer()(mark)), REQUIRED)}
    unique_by = ("qos_policy_id",)


class MinimumBandwidths(Rules):
    kind = "minimum_bandwidth_rule"
    path = "/qos/policies/{policy}/minimum_bandwidth_rules"
    fields = {"min_kbps": Field(integer(), REQUIRED), "direction": DIRECTION}


class MinimumPacketRates(Rules):
    kind = "minimum_packet_rate_rule"
    path = "/qos/policies/{policy}/minimum_packet_rate_rules"
    fields = {"min_kpps": Field(integer(), REQUIRED), "direction": Field(one_of("egress", "ingress", "any"), "egress")}


RULES: list[Rules] = [
    serve(rules()) for rules in (BandwidthLimits, DscpMarkings, MinimumBandwidths, MinimumPacketRates)
]
