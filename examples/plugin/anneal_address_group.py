from resources.contract import Change, Context, Done, NotYet, Thing
from resources.rest import RestObject
from resources.schema import Attribute, Cidr, ListOf, Text


class AddressGroup(RestObject):
    """A named set of address ranges in Neutron."""

    type_name = "Example::Neutron::AddressGroup"
    service, path = "network", "/address-groups"
    singular, plural = "address_group", "address_groups"
    properties = {
        "name": Text(doc="Its name.", updatable=True),
        "description": Text(doc="What it is for.", updatable=True),
        "addresses": ListOf(Cidr(), doc="The ranges.", required=True, ordered=False, updatable=True),
    }
    attributes = {"addresses": Attribute("The ranges.", heat_type="list")}

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        """Addresses have calls of their own. Looking first makes it safe to run twice."""
        held, wanted = set(self.get(ctx, thing)["addresses"]), set(change.values["addresses"])
        for action, addresses in (("add_addresses", wanted - held), ("remove_addresses", held - wanted)):
            if addresses:
                url = self.url(thing.values, thing.physical_id, action)
                ctx.cloud.call(self.service, "PUT", url, {"addresses": sorted(addresses)})
        return super().update(ctx, thing, Change(change.values, change.names - {"addresses"}))
