"""OS::Nova::Server."""

from collections.abc import Iterable, Iterator

from resources.contract import Change, Context, Thing
from resources.heat.software import swift_copy
from resources.nova.servers import attributes, block_devices, guest, networks, user_data
from resources.nova.servers.machine import Machine
from resources.schema import Boolean, Flaw, ListOf, Map, Reference, Text
from resources.values import Values, has_unknown


class Server(Machine):
    """A virtual machine."""

    type_name = "OS::Nova::Server"
    properties = {
        "name": Text(doc="Its name.", updatable=True),
        "flavor": Reference("flavor", doc="Its size.", required=True, updatable=True),
        "flavor_update_policy": Text(
            doc="What a new flavor does.", default="RESIZE", allowed=("RESIZE", "REPLACE"), updatable=True
        ),
        "image": Reference("image", doc="The image to boot, unless it boots from a volume.", updatable=True),
        "image_update_policy": Text(
            doc="What a new image does. A rebuild wipes the disk and keeps the id and the addresses.",
            default="REBUILD",
            allowed=("REBUILD", "REPLACE", "REBUILD_PRESERVE_EPHEMERAL"),
            updatable=True,
        ),
        **block_devices.PROPERTIES,
        "key_name": Reference("keypair", doc="The key pair that may sign in."),
        "admin_user": Text(doc="The name of cloud-init's default user. Not used with RAW user data."),
        "admin_pass": Text(doc="The administrator's password.", updatable=True, secret=True),
        "availability_zone": Text(doc="Where it runs."),
        "security_groups": ListOf(Reference("security_group"), doc="For the ports that it makes.", ordered=False),
        "networks": ListOf(
            networks.ENTRY, doc="Its interfaces. Without any, it joins the project's only network.", updatable=True
        ),
        "scheduler_hints": Map(doc="Hints for Nova's scheduler, such as `group`."),
        "metadata": Map(doc="Keys and values that Nova keeps, as text or JSON.", default={}, updatable=True),
        "tags": ListOf(Text(max_length=60), doc="Its tags.", max_length=49, updatable=True, ordered=False),
        "user_data": Text(doc="For cloud-init; or the id of a software config.", default="", updatable=True),
        "user_data_format": Text(
            doc="RAW sends the user data as it is, HEAT_CFNTOOLS runs it if it starts with #!, and SOFTWARE_CONFIG "
            "adds what the guest needs to poll for deployments.",
            default="HEAT_CFNTOOLS",
            allowed=("HEAT_CFNTOOLS", "RAW", "SOFTWARE_CONFIG"),
        ),
        "user_data_update_policy": Text(
            doc="What new user data does.", default="REPLACE", allowed=("REPLACE", "IGNORE", "REBUILD"), updatable=True
        ),
        **guest.PROPERTIES,
        "reservation_id": Text(unsupported="Nova chooses the reservation id, and takes none"),
        "config_drive": Boolean(doc="Whether its metadata is also put on a disk."),
        "diskConfig": Text(doc="Whether Nova grows the root partition.", allowed=("AUTO", "MANUAL")),
        "personality": Map(doc="Files to put into the guest, by path."),
    }
    attributes = attributes.DECLARED

    def check(self, written: Values) -> Iterator[Flaw]:
        yield from networks.check(written)
        yield from block_devices.check(written)
        yield from swift_copy.check(written)
        place, form = written.get(swift_copy.PROPERTY), written.get("user_data_format")
        if place and form != "SOFTWARE_CONFIG" and not has_unknown([place, form]):
            yield Flaw((swift_copy.PROPERTY,), "needs user_data_format: SOFTWARE_CONFIG")
        typed = any("volume_type" in device for device in block_devices.devices(written))
        if written.get("personality") and (typed or written.get("user_data_update_policy") == "REBUILD"):
            message = "cannot be given with a volume_type or with user data that rebuilds: Nova takes one or the other"
            yield Flaw(("personality",), message, "Write the files from user_data.")

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        values = change.values
        fixed = super().forces_replacement(thing, change)
        forcing = [name for name in fixed if thing.values.get(name) or values.get(name)]  # empty is as good as unset
        if block_devices.same(thing.values, values):
            forcing = [name for name in forcing if name not in block_devices.PROPERTIES]
        seen_on_volume = (thing.attributes.get("show") or {}).get("image") == ""  # as after a relink
        rebuildable = not (seen_on_volume or any(map(block_devices.boots_from_volume, (values, thing.values))))
        for name in sorted(change.names & {"flavor", "image", "user_data"}):
            policy = values.get(f"{name}_update_policy")
            # Somebody may have rebuilt or restored it by hand. That is shown as drift, and never undone by a rebuild.
            unchanged = name not in change.restoring and values.get(name) == thing.values.get(name)
            only_drifted = name == "image" and unchanged
            if policy == "REPLACE" or only_drifted or (str(policy).startswith("REBUILD") and not rebuildable):
                forcing.append(name)
        return forcing

    def copies_metadata(self, values: Values) -> bool:
        return bool(values.get(swift_copy.PROPERTY))

    def metadata(self, ctx: Context, thing: Thing) -> Values:
        if user_data.polls(thing.values):
            return guest.polled(ctx, thing, user_data.COLLECTORS)
        return ctx.metadata

    def restored(self, written: Values, snapshot: Values) -> Values:
        if "image" not in snapshot:
            return written
        if not block_devices.boots_from_volume(written):
            return {**written, "image": snapshot["image"]}
        # The image lists a snapshot of each volume, from which Nova makes them anew, but only for a new server.
        kept = {name: value for name, value in written.items() if name not in block_devices.PROPERTIES}
        return {**kept, "image": snapshot["image"], "image_update_policy": "REPLACE"}
