"""The service, its quotas, and what volumes, snapshots and backups have in common."""

import ast
import time
from collections.abc import Callable
from typing import Any

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call, Refusal, new_id, timestamp
from stacks.sandbox.core.checks import STRINGS, checked, optional, read, text
from stacks.sandbox.core.quotas import Quotas, count, total
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc

api = Service(
    "volume", "v3", ("block-storage", "volumev3"), "/volume/v3/{tenant}", "cinder", microversions=((3, 0), (3, 71))
)
QUOTAS = Quotas(
    "volume",
    {
        "volumes": count("volume"),
        "snapshots": count("snapshot"),
        "backups": count("backup"),
        "gigabytes": total(lambda doc: doc["size"], "volume", "snapshot"),
        "backup_gigabytes": total(lambda doc: doc["size"], "backup"),
    },
)
LABELS = {"name": optional(text()), "description": optional(text())}
NOT_FILTERS = {"limit", "marker", "offset", "sort", "sort_key", "sort_dir", "all_tenants", "project_id", "with_count"}


def now() -> str:
    return timestamp(suffix=".000000")


def new(call: Call, given: Doc, **fields: Any) -> Doc:
    labels = {name: given.get(name) for name in LABELS} | {"metadata": given.get("metadata") or {}}
    times = {"created_at": now(), "updated_at": None, "_born": time.time()}
    return {"id": new_id(), "project_id": call.tenant, "status": "creating", **labels, **times, **fields}


def get(call: Call, kind: str, id: str) -> Doc:
    doc = call.store.get(kind, id)
    if doc is None or not call.owns(doc):
        raise Refusal(404, f"{kind.title()} {id} could not be found.")
    return doc


def save(call: Call, kind: str, doc: Doc, **changes: Any) -> Doc:
    doc |= {"updated_at": now(), **changes}
    return call.store.put(kind, doc)


def relabel(call: Call, kind: str, id: str) -> Doc:
    return save(call, kind, get(call, kind, id), **read(call, kind, LABELS | {"metadata": STRINGS}))


def check_quota(call: Call, **wanted: int) -> None:
    for name, limit in QUOTAS.exceeded(call.store, call.tenant, **wanted).items():
        if name.endswith("gigabytes"):
            message = f"VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed {name} quota."
            used = QUOTAS.used(call.store, call.tenant, name)
            raise Refusal(413, f"{message} Requested {wanted[name]}G, quota is {limit}G and {used}G has been consumed.")
        message = f"{name[:-1].title()}LimitExceeded: Maximum number of {name} allowed ({limit}) exceeded"
        raise Refusal(413, f"{message} for quota '{name}'.")


def list_page(call: Call, kind: str, view: Callable[[Call, Doc], Doc], filters: set[str]) -> Doc:
    """Before 3.31, a filter that Cinder does not have is ignored."""
    if (unknown := call.query.keys() - filters - NOT_FILTERS) and call.since(31):
        raise Refusal(400, f"Invalid filters {','.join(sorted(unknown))} are found in query options.")
    equal: Doc = {name: call.param(name) for name in call.query.keys() & filters}
    if not (call.caller.admin and call.flag("all_tenants")):
        equal["project_id"] = call.tenant
    if "bootable" in equal:
        equal["bootable"] = equal["bootable"].lower()
    metadata = checked("metadata", equal.pop("metadata"), _pairs) if "metadata" in equal else {}
    if metadata:
        equal["metadata"] = next(iter(metadata.items()))
    docs = [doc for doc in call.store.find(kind, **equal) if metadata.items() <= doc["metadata"].items()]
    return paging.page(call, f"{kind}s", paging.newest_first(docs), view)


def _pairs(written: str) -> Any:
    try:
        return STRINGS(ast.literal_eval(text(2000)(written)))
    except (SyntaxError, TypeError, RecursionError):
        raise ValueError("It is not a dictionary") from None


def links(call: Call, kind: str, doc: Doc) -> list[Doc]:
    return [{"rel": "self", "href": f"{call.root}/volume/v3/{doc['project_id']}/{kind}s/{doc['id']}"}]
