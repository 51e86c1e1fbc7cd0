"""OS::Manila::Share."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from resources.contract import Blocker, Change, Context, Done, Effect, Failure, Impact, NotYet, Observation, Thing
from resources.manila import access
from resources.manila.base import DESCRIPTION, NAME, ManilaObject, rows
from resources.nova import api, texts
from resources.schema import Attribute, Boolean, Integer, Map, Reference, Text
from resources.values import Values

_PASSING = ("creating", "creating_from_snapshot", "extending", "shrinking", "reverting", "manage_starting")
_PROTOCOLS = ("NFS", "CIFS", "GlusterFS", "HDFS", "CEPHFS")


class Share(ManilaObject):
    """A file system that several servers can mount."""

    type_name = "OS::Manila::Share"
    kind, singular, plural, path = "share", "share", "shares", "/shares"
    holds_data = True
    properties = {
        "share_protocol": Text(doc="How it is mounted.", required=True, allowed=_PROTOCOLS),
        "size": Integer(
            doc="Its size, in GB. It is extended or shrunk in place.", required=True, minimum=1, updatable=True
        ),
        "name": NAME,
        "description": DESCRIPTION,
        "metadata": Map(doc="Keys and values.", updatable=True),
        "is_public": Boolean(doc="Whether every project sees it. Usually for admins.", default=False, updatable=True),
        "access_rules": access.RULES,
        "share_type": Reference("share_type", doc="Its type. By default the cloud's."),
        "share_network": Reference("share_network", doc="Where it is served, if its type has share servers."),
        "snapshot": Reference("share_snapshot", doc="The snapshot of a share that it starts from."),
    }
    attributes = {
        "export_locations": Attribute("The paths to mount.", heat_type="list"),
        "status": Attribute("Its status.", volatile=True),
        "availability_zone": Attribute("Its zone."),
        "host": Attribute("Its backend, which only admins may see."),
        "share_server_id": Attribute("The id of its share server, which only admins may see."),
        "created_at": Attribute("When it was made."),
        "project_id": Attribute("The id of its project."),
    }
    renamed = {"share_protocol": "share_proto", "share_network": "share_network_id", "snapshot": "snapshot_id"}
    unsent = frozenset({"access_rules"})
    chosen = frozenset({"share_type"})

    def fields(self, ctx: Context, values: Values) -> dict[str, Any]:
        spelled: dict[str, Any] = {"metadata": texts.sent, "share_protocol": str.upper}
        return super().fields(ctx, {n: spelled[n](value) if n in spelled else value for n, value in values.items()})

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        seen = {name: value for name, value in super().seen(row, recorded).items() if self.properties[name].updatable}
        if "metadata" in recorded:
            seen["metadata"] = texts.seen(_users_metadata(row), recorded["metadata"])
        return seen

    def exposed(self, ctx: Context, row: Values) -> dict[str, Any]:
        paths = rows(ctx, api.path("shares", row["id"], "export_locations"), "export_locations")
        return super().exposed(ctx, row) | {"export_locations": [place["path"] for place in paths]}

    def busy(self, row: Values) -> bool:
        return row["status"] in _PASSING

    def building(self, row: Values) -> bool:
        return bool(row["status"].startswith("creating"))

    def problem(self, row: Values) -> str:
        return f"Manila gives it the status {row['status']}." if "error" in row["status"] or _going(row) else ""

    def unfinished(self, ctx: Context, values: Values) -> bool:
        return True

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if waiting := self._until_idle(ctx, row := self.get(ctx, thing)):
            return waiting
        if rules := thing.values.get("access_rules"):
            waiting = access.reach(ctx, row["id"], rules)
        return waiting or super().settle(ctx, thing)

    def observe_row(self, ctx: Context, thing: Thing, row: Values) -> Observation:
        seen = super().observe_row(ctx, thing, row)
        if "access_rules" not in thing.values or seen.problem or seen.building:
            return seen
        return replace(seen, values={**seen.values, "access_rules": access.seen(ctx, row["id"])})

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        row, values = self.get(ctx, thing), change.values
        if waiting := self._until_idle(ctx, row):
            return waiting
        if "size" in change.names and row["size"] != values["size"]:
            if ctx.progress.get("resized"):
                raise Failure(f"Manila left it at {row['size']} GB. {_messages(ctx, row)}".strip())
            action = "extend" if values["size"] > row["size"] else "shrink"
            self.call(ctx, "POST", thing, "action", body={action: {"new_size": values["size"]}})
            return api.waiting(ctx, "Manila is resizing it", resized=True)
        if "access_rules" in change.names and (waiting := access.reach(ctx, row["id"], values.get("access_rules", []))):
            return waiting
        if "metadata" in change.names:
            self.call(ctx, "PUT", thing, "metadata", body={"metadata": texts.sent(values.get("metadata", {}))})
        return super().update(ctx, thing, Change(values, change.names - {"size", "metadata"}))

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        body = super().update_body(ctx, thing, change)
        return {name if name == "is_public" else f"display_{name}": value for name, value in body.items()}

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        wanted = change.values.get("access_rules", [])
        for rule in access.in_force(ctx, thing.physical_id) if "access_rules" in change.names else ():
            if not isinstance(wanted, list) or rule not in wanted:
                yield Effect(Impact.INTERRUPTS, f"{rule['access_to']} loses the access that it has")

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """It ends when Manila answers 404, which is raised as `NotFound`."""
        row = self.get(ctx, thing)
        if self.busy(row) or _going(row):
            return api.waiting(ctx, f"the share is {row['status']}")
        if ctx.progress.get("deleting"):
            raise Failure(f"Manila could not delete it, and gives it the status {row['status']}. {_messages(ctx, row)}")
        self.send_delete(ctx, thing)
        return api.waiting(ctx, "Manila is deleting it", deleting=True)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        found = rows(ctx, "/snapshots/detail", "snapshots", share_id=thing.physical_id)
        return [Blocker("share_snapshot", row["id"], row["name"] or "", relation="is of this share") for row in found]

    def _until_idle(self, ctx: Context, row: Values) -> NotYet | None:
        if problem := self.problem(row):
            raise Failure(f"{problem} {_messages(ctx, row)}".strip())
        return api.waiting(ctx, f"the share is {row['status']}") if self.busy(row) else None


def _going(row: Values) -> bool:
    return row["status"] in ("deleting", "deferred_deleting")


def _users_metadata(row: Values) -> Values:
    """Manila keeps scheduler hints and mount options under keys that only an admin can change."""
    return {key: value for key, value in row["metadata"].items() if not key.startswith("__")}


def _messages(ctx: Context, row: Values) -> str:
    """Return the last thing that Manila has to say about the share, which its row never tells."""
    said = rows(ctx, "/messages", "messages", resource_id=row["id"])
    return str(max(said, key=lambda message: message["created_at"])["user_message"]) if said else ""
