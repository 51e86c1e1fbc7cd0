"""Saves a server as an image."""

import json

from resources.contract import Context, Done, Failure, NotFound, NotYet
from resources.nova import api
from resources.values import Values


def saved_first(ctx: Context, status: str) -> bool:
    """True if a server in this status is saved before it is deleted. Nova saves none that is unbuilt or broken."""
    return ctx.snapshot_first and status not in ("ERROR", "BUILD")


def save(ctx: Context, server_id: str) -> Done | NotYet:
    """Take the next step of saving a server. The image's name holds the token, so a lost reply makes no second one."""
    return api.in_turn(ctx, lambda: _save(ctx, server_id))


def _save(ctx: Context, server_id: str) -> Done | NotYet:
    if why := ctx.progress.get("failed"):
        if wait := delete(ctx, ctx.progress["image"]):
            return wait
        raise Failure(f"The server could not be saved: {why}.")
    if not (image_id := ctx.progress.get("image")):
        name = f"{ctx.name}-{ctx.token}"
        rows = ctx.cloud.rows("image", "/images", "images", {"name": f"eq:{name}" if ":" in name else name})
        image_id = next((row["id"] for row in rows if row["name"] == name and api.made_since(ctx, row)), None)
        if image_id is None:
            if wait := api.busy(ctx, api.get_server(ctx, server_id)):
                return wait
            image_id = api.act(ctx, server_id, "createImage", {"name": name}, "2.45")["image_id"]
        return api.waiting(ctx, "saving an image", image=image_id)
    if wait := api.busy(ctx, api.server_row(ctx, server_id)):
        return wait
    try:
        image = ctx.cloud.call("image", "GET", api.path("images", image_id))
        parts = [ctx.cloud.call("block-storage", "GET", url)["snapshot"]["status"] for url in _snapshots(image)]
    except NotFound:
        image, parts = {"status": "deleted"}, []
    if image["status"] in ("saving", "importing", "uploading") or "creating" in parts:
        return api.waiting(ctx, "saving an image")
    failed = [status for status in parts if status != "available"]
    if image["status"] == "active" and not failed:
        return Done(data={"image": image_id})
    why = f"Cinder left a snapshot in {failed[0]}" if failed else f"Nova left its image {image['status']}"
    return api.waiting(ctx, "deleting the image, which nothing will ever fill", at_once=True, failed=why)


def delete(ctx: Context, image_id: str) -> NotYet | None:
    """Delete an image, once the volume snapshots that it lists are gone. Until then, they keep their volumes alive."""
    url = api.path("images", image_id)
    with api.refusing(404):
        for path in _snapshots(ctx.cloud.call("image", "GET", url)):
            with api.refusing(404):
                if wait := _delete_snapshot(ctx, path):
                    return wait
        ctx.cloud.call("image", "DELETE", url)
    return None


def _delete_snapshot(ctx: Context, path: str) -> NotYet | None:
    """Ask only once. Some drivers keep a snapshot that a volume was made from, and call it available again."""
    status, asked = ctx.cloud.call("block-storage", "GET", path)["snapshot"]["status"], ctx.progress.get("asked", [])
    if status == "available" and path in asked:
        return None
    if status not in ("creating", "deleting"):
        ctx.cloud.call("block-storage", "DELETE", path)
        asked = [*asked, path]
    return api.waiting(ctx, "deleting the snapshots of its volumes", asked=asked)


def _snapshots(image: Values) -> list[str]:
    """Return the paths of an image's volume snapshots. That is all there is to one of a volume-backed server."""
    devices = json.loads(image.get("block_device_mapping") or "[]")
    return [api.path("snapshots", device["snapshot_id"]) for device in devices if device.get("snapshot_id")]
