"""OS::Glance::WebImage."""

from collections.abc import Iterable, Iterator
from typing import Any

from resources.contract import Change, Context, Done, Effect, Failure, Health, Impact, NotYet, Observation, Thing
from resources.glance.image_schema import FIELDS, PROPERTIES
from resources.memberships import claimed, noting
from resources.nova import api, texts
from resources.nova.unmarked import Unmarked
from resources.schema import Flaw
from resources.values import Values, has_unknown

_JSON_PATCH = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
_FILLED, _FILLING = ("active", "deactivated"), ("saving", "uploading", "importing")
_AMAZON = ("ami", "ari", "aki")
_OPEN = ("private", "shared", "community", "public")  # from the fewest users to the most


class WebImage(Unmarked):
    """An image that Glance downloads from a URL."""

    type_name = "OS::Glance::WebImage"
    kind = "image"
    service = "image"
    holds_data = True
    properties = PROPERTIES

    def check(self, written: Values) -> Iterator[Flaw]:
        formats = [written["container_format"], written["disk_format"]]
        if formats[0] in _AMAZON and not has_unknown(formats) and formats[0] != formats[1]:
            yield Flaw(("disk_format",), f"must be {formats[0]}, as the container format is")
        members, visibility = written.get("members"), written.get("visibility")
        if members and not has_unknown([members, visibility]) and visibility != "shared":
            yield Flaw(("members",), "needs the visibility shared")
        extra = written.get("extra_properties")
        for key in extra if isinstance(extra, dict) else ():
            if key in FIELDS and (key in written or PROPERTIES[key].default is not None):
                yield Flaw(("extra_properties", key), "is set by the property of that name")

    def namesakes(self, ctx: Context, values: Values) -> list[str]:
        with api.refusing(404):
            return [_call(ctx, "GET", values.get("id", ctx.token))["id"]]
        return []

    def make(self, ctx: Context, values: Values) -> str:
        """It is protected only once it has its data, so that one whose download failed can be deleted."""
        fixed = {name: values[name] for name in ("disk_format", "container_format")}
        body = {"id": values.get("id", ctx.token), **fixed, **_fields(ctx, values), "protected": False}
        return str(ctx.cloud.call("image", "POST", "/images", body)["id"])

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        row = _call(ctx, "GET", thing.physical_id)
        if row["status"] in _FILLED:
            last = frozenset(thing.values.keys() & {"members", "active", "protected"})
            return self.update(ctx, thing, Change(thing.values, last))
        if _filling(row):
            return api.waiting(ctx, "Glance is downloading it", asked=True)
        if ctx.progress.get("asked") or row["status"] != "queued":
            raise Failure(f"Glance could not download it. {_why_not(ctx, row)}".strip())
        method = {"name": "web-download", "uri": thing.values["location"]}
        _call(ctx, "POST", row["id"], "import", body={"method": method})
        return api.waiting(ctx, "Glance is downloading it", asked=True)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        row, recorded = _call(ctx, "GET", thing.physical_id), thing.values
        seen = {name: row.get(name) or type(recorded[name])() for name in recorded.keys() & FIELDS}
        extra = {key: row[key] for key in map(str, claimed(thing, "extra_properties")) if key in row}
        seen["extra_properties"] = texts.seen(extra, recorded.get("extra_properties", {}))
        if "members" in recorded:
            seen["members"] = _members(ctx, row)
        if row["status"] in _FILLED:
            seen["active"] = row["status"] == "active"
        elif not _filling(row):
            problem = f"It has no data: Glance gives it the status {row['status']}."
            return Observation(Health.BROKEN, problem, {}, {"show": row})
        return Observation(Health.HEALTHY, "", seen, {"show": row}, complete=True, building=_filling(row))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if answer := noting(thing, change, ["extra_properties"]):
            return answer
        image, values = thing.physical_id, change.values
        row, wanted = _call(ctx, "GET", image), _fields(ctx, values)
        if "members" in change.names:  # Glance keeps them out of sight while it is not shared, and heeds them again
            for member in sorted(set(_members(ctx, row)) - set(values.get("members", ()))):
                _call(ctx, "DELETE", image, "members", member)
        keys = change.names & FIELDS
        if "extra_properties" in change.names:
            keys |= {*map(str, claimed(thing, "extra_properties")), *texts.sent(values["extra_properties"])}
        if patch := list(_patch(row, {"owner": ctx.cloud.tenant, "tags": [], **wanted}, keys)):
            row = ctx.cloud.call("image", "PATCH", api.path("images", image), patch, headers=_JSON_PATCH)
        if change.names & {"members", "visibility"}:
            for member in sorted(set(values.get("members", ())) - set(_members(ctx, row))):
                _call(ctx, "POST", image, "members", body={"member": member})
        if "active" in change.names and values["active"] != (row["status"] == "active"):
            _call(ctx, "POST", image, "actions", "reactivate" if values["active"] else "deactivate")
        return Done(attributes={"show": _call(ctx, "GET", image)}, data={})

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        row, values = _call(ctx, "GET", thing.physical_id), change.values
        if "active" in change.names and values["active"] is not True and row["status"] == "active":
            yield Effect(Impact.INTERRUPTS, "nothing can be made from it while it is deactivated")
        wider = _OPEN[_OPEN.index(row["visibility"]) :]
        narrowed = "visibility" in change.names and values["visibility"] not in wider and row["visibility"] in _OPEN[2:]
        if narrowed or (
            "members" in change.names and any(m not in values.get("members", ()) for m in _members(ctx, row))
        ):
            yield Effect(Impact.INTERRUPTS, "other projects can no longer use it")

    def remove(self, ctx: Context, thing: Thing) -> None:
        if _call(ctx, "GET", thing.physical_id)["protected"]:
            raise Failure("The image is protected. Set protected to false in an update, or in Glance, and try again.")
        _call(ctx, "DELETE", thing.physical_id)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        row = _call(ctx, "GET", thing.physical_id)
        if row["visibility"] in _OPEN[2:]:
            yield Effect(Impact.REACHES, "any project may be using it")
        yield from (Effect(Impact.REACHES, f"the project {member} loses it") for member in _members(ctx, row))


def _call(ctx: Context, method: str, *segments: str, body: Values | None = None) -> Any:
    return ctx.cloud.call("image", method, api.path("images", *segments), body)


def _fields(ctx: Context, values: Values) -> dict[str, Any]:
    given = {name: value for name, value in values.items() if name in FIELDS and value != ""}
    return {"name": ctx.name, **texts.sent(values["extra_properties"]), **given}


def _patch(row: Values, wanted: Values, keys: Iterable[str]) -> Iterator[Values]:
    for key in sorted(keys):
        path = "/" + key.replace("~", "~0").replace("/", "~1")
        if key in wanted and wanted[key] != row.get(key):
            yield {"op": "replace" if key in row else "add", "path": path, "value": wanted[key]}
        elif key in row and key not in wanted:
            yield {"op": "remove", "path": path}


def _members(ctx: Context, row: Values) -> list[str]:
    members = _call(ctx, "GET", row["id"], "members")["members"] if row["visibility"] == "shared" else []
    return [member["member_id"] for member in members]


def _filling(row: Values) -> bool:
    """A download is under way from when it is asked for, although the image stays queued for a while."""
    return row["status"] in _FILLING or (row["status"] == "queued" and bool(row.get("os_glance_import_task")))


def _why_not(ctx: Context, row: Values) -> str:
    tasks = _call(ctx, "GET", row["id"], "tasks")["tasks"]
    return str(max(tasks, key=lambda task: task["created_at"])["message"] or "") if tasks else ""
