"""A token that stands for the data on a disk, volume, zone or container. It shows whether that data is still there."""

from stacks.sandbox.core.calls import new_id
from stacks.sandbox.core.store import Doc, Store

CONTENT = "_content"
HOLDERS = ("server", "volume", "zone", "container")


def content_of(source: Doc) -> Doc:
    """Return the field that copies a thing's data. A source without any blanks what it is laid over."""
    return {CONTENT: source.get(CONTENT)}


def write_all(store: Store, tenant: str) -> None:
    """Put a new token wherever a user could have written data."""
    for kind in HOLDERS:
        for doc in store.find(kind, project_id=tenant):
            if kind != "server" or (doc["image"] and doc["launched"]):
                store.put(kind, doc | {CONTENT: new_id()})


def held(store: Store, tenant: str) -> dict[str, str]:
    """Return each holder's token, by the holder's id. A container's id is its name."""
    docs = ((kind, doc) for kind in HOLDERS for doc in store.find(kind, project_id=tenant) if doc.get(CONTENT))
    return {doc["name" if kind == "container" else "id"]: doc[CONTENT] for kind, doc in docs}


def copies(store: Store, tenant: str) -> list[str]:
    """Return the tokens that images, snapshots and backups have saved."""
    docs = (doc for kind in ("image", "snapshot", "backup") for doc in store.find(kind, project_id=tenant))
    return sorted({token for doc in docs if (token := doc.get("_inheritance", doc).get(CONTENT))})
