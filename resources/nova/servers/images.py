"""Saves a server as an image."""

import json

from resources.contract import Context, Done, Failure, NotFound, NotYet
from resources.nova import api


def save(ctx: Context, server_id: str) -> Done | NotYet:
    """The image's name holds the token, so that a lost reply makes no second one."""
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
        status = ctx.cloud.call("image", "GET", api.path("images", image_id))["status"]
    except NotFound:
        status = "deleted"
    if status == "active":
        return Done(data={"image": image_id})
    if status in ("saving", "importing", "uploading"):
        return api.waiting(ctx, "saving an image")
    delete(ctx, image_id)  # Nova has finished, so nothing will ever fill it
    raise Failure(f"The server could not be saved: Nova left its image {status}.")


def delete(ctx: Context, image_id: str) -> None:
    """The image of a server that boots from a volume only lists volume snapshots, which go with it."""
    url = api.path("images", image_id)
    with api.refusing(404):
        for device in json.loads(ctx.cloud.call("image", "GET", url).get("block_device_mapping") or "[]"):
            if device.get("snapshot_id"):
                with api.refusing(404):
                    ctx.cloud.call("block-storage", "DELETE", api.path("snapshots", device["snapshot_id"]))
        ctx.cloud.call("image", "DELETE", url)
