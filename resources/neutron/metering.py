"""Counting the traffic that passes routers."""

from collections.abc import Iterable

from resources.contract import Claim, Context, Effect, Thing
from resources.neutron.base import NeutronObject
from resources.neutron.properties import known
from resources.neutron.unique import UniqueObject
from resources.rest import going_along
from resources.schema import Attribute, Boolean, Cidr, Reference, Text
from resources.values import Values


class MeteringLabel(NeutronObject):
    """A counter for the traffic that its rules choose. For admins."""

    type_name = "OS::Neutron::MeteringLabel"
    kind, extension, admin_only = "metering_label", "metering", True
    path, singular, plural = "/metering/metering-labels", "metering_label", "metering_labels"
    properties = {
        "name": Text(doc="Its name. By default one is made up.", max_length=255),
        "description": Text(doc="What it is for.", max_length=200),
        "shared": Boolean(doc="Whether it counts at the routers of every project.", default=False),
    }
    attributes = {
        "name": Attribute("Its name."),
        "description": Attribute("What it is for."),
        "shared": Attribute("Whether it counts for every project."),
    }
    chosen = frozenset({"name"})

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        rule = MeteringRule()
        rows = ctx.cloud.rows(self.service, rule.path, rule.plural, {"metering_label_id": thing.physical_id})
        return going_along(rule.kind, rows, "rule")


class MeteringRule(UniqueObject):
    """Has a metering label count the traffic of an address range, or leave it out. For admins."""

    type_name = "OS::Neutron::MeteringRule"
    kind, extension, admin_only = "metering_rule", "metering", True
    path, singular, plural = "/metering/metering-label-rules", "metering_label_rule", "metering_label_rules"
    properties = {
        "metering_label_id": Reference("metering_label", doc="The label.", required=True),
        "remote_ip_prefix": Cidr(doc="The address range.", required=True),
        "direction": Text(doc="Which way the traffic goes.", default="ingress", allowed=("ingress", "egress")),
        "excluded": Boolean(doc="Whether the range is left out of the count.", default=False),
    }
    attributes = {name: Attribute(declared.doc) for name, declared in properties.items()}
    identity, filtered = tuple(properties), True
    goes_with = ("metering_label_id",)

    def claims(self, values: Values) -> Iterable[Claim]:
        """Claim the range. Those of a label's rules may not overlap, unless their directions or effects differ."""
        if known(*(values.get(name) for name in self.identity)):
            what = f"{'excluded' if values['excluded'] else 'counted'} {values['direction']} range"
            cidr = values["remote_ip_prefix"]
            yield Claim(what, values["metering_label_id"], "remote_ip_prefix", cidr=cidr, enforced=False)
