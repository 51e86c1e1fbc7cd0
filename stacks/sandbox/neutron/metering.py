"""Metering labels and their rules. Nothing is counted."""

from ipaddress import ip_network

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import boolean, cidr, identifier, one_of, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.bodies import REQUIRED, Field
from stacks.sandbox.neutron.collection import Collection
from stacks.sandbox.neutron.serving import serve


class Labels(Collection):
    kind, path = "metering_label", "/metering/metering-labels"
    standard, admin_writes = False, True
    fields = {
        "name": Field(text(), "", put=False),
        "description": Field(text(1024), "", put=False),
        "shared": Field(boolean, False, put=False),
    }

    def deleting(self, call: Call, doc: Doc) -> None:
        call.store.delete_where("metering_label_rule", metering_label_id=doc["id"])


class Rules(Collection):
    kind, path = "metering_label_rule", "/metering/metering-label-rules"
    standard, admin_writes = False, True
    fields = {
        "metering_label_id": Field(identifier, REQUIRED, put=False),
        "remote_ip_prefix": Field(cidr, REQUIRED, put=False),
        "direction": Field(one_of("ingress", "egress"), REQUIRED, put=False),
        "excluded": Field(boolean, False, put=False),
    }

    def creating(self, call: Call, doc: Doc) -> None:
        LABELS.get(call, doc["metering_label_id"])
        rules = call.store.find(self.kind, metering_label_id=doc["metering_label_id"], direction=doc["direction"])
        alike = [rule for rule in rules if rule["excluded"] == doc["excluded"]]
        if any(ip_network(doc["remote_ip_prefix"]).overlaps(ip_network(other["remote_ip_prefix"])) for other in alike):
            message = f"Metering label rule with remote_ip_prefix {doc['remote_ip_prefix']} overlaps another."
            raise Refusal(409, message, "MeteringLabelRuleOverlaps")


LABELS = serve(Labels())
serve(Rules())
