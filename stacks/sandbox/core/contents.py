"""A token that stands for the data in a thing, such as a volume. It shows whether that data is still there."""

from stacks.sandbox.core.calls import new_id
from stacks.sandbox.core.store import Doc, Store

CONTENT = "_content"
HOLDERS = ("server", "volume", "zone", "container", "share", "secret", "image")
KNOWN_BY = {"container": "name", "secret": "secret_ref"}  # where that is not the id


def content_of(source: Doc) -> Doc:
    """Return the field that copies a thing's data. A source without any blanks what it is laid over."""
    return {CONTENT: source.get(CONTENT)}


def write_all(store: Store, tenant: str) -> None:
    """Put a new token wherever a user could have written data."""
    for kind in HOLDERS:
        for doc in store.find(kind, project_id=tenant):
            if _holds_its_own(kind, doc):
                store.put(kind, doc | {CONTENT: new_id()})


def held(store: Store, tenant: str) -> dict[str, str]:
    """Return each holder's token, by the holder's id. A container's id is its name, and a secret's its URL."""
    docs = ((kind, doc) for kind in HOLDERS for doc in store.find(kind, project_id=tenant) if doc.get(CONTENT))
    own = ((kind, doc) for kind, doc in docs if kind != "image" or doc.get("_imported"))
    return {doc[KNOWN_BY.get(kind, "id")]: doc[CONTENT] for kind, doc in own}


def copies(store: Store, tenant: str) -> list[str]:
    """Return the tokens that images, snapshots and backups have saved."""
    docs = (doc for kind in ("image", "snapshot", "backup") for doc in store.find(kind, project_id=tenant))
    docs = (doc for doc in docs if not doc.get("_imported"))
    return sorted({token for doc in docs if (token := doc.get("_inheritance", doc).get(CONTENT))})


def _holds_its_own(kind: str, doc: Doc) -> bool:
    """False for a server without a disk, for what was never made whole, and for an image that is a server's copy."""
    if kind == "server":
        return bool(doc["image"] and doc["launched"])
    if kind == "image":
        return bool(doc.get("_imported") and doc["size"])
    return kind != "share" or doc["status"] != "error"
