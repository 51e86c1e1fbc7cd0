"""Lists: filters, sorting, `fields` and pages."""

from collections.abc import Collection as Ids
from typing import Any

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.tags import TAG_FILTERS, passes
from stacks.sandbox.neutron.collection import Collection

NOT_FILTERS = {"fields", "limit", "marker", "page_reverse", "sort_key", "sort_dir", "verbose"}
INDEXED = {
    *("project_id", "name", "description", "network_id", "device_id", "device_owner", "mac_address", "port_id"),
    *("security_groups", "security_group_id", "remote_group_id", "floating_ip_address", "router_id", "object_id"),
}


def list_page(call: Call, things: Collection, scope: dict[str, list[str]]) -> Doc:
    filters = {"project_id" if n == "tenant_id" else n: v for n, v in call.query.items() if n not in NOT_FILTERS}
    if unknown := sorted(filters.keys() - things.writable.keys() - things.read_only - TAG_FILTERS):
        raise Refusal(400, f"{unknown} is invalid attribute for filtering")
    things.listing(call)
    docs = call.store.load(things.kind, sorted(_candidates(call, things, filters | scope)))
    views = [things.view(call, doc) for doc in docs if things.sees(call, doc) and _has_all(doc, scope)]
    return _page(call, things, _sorted(call, things, [view for view in views if _has_all(view, filters)]))


def narrow(call: Call, view: Doc) -> Doc:
    wanted = call.query.get("fields")
    return {name: view[name] for name in wanted if name in view} if wanted else view


def _candidates(call: Call, things: Collection, filters: dict[str, list[str]]) -> Ids[str]:
    """The shortest list of ids that an index offers. Every row is still matched afterwards."""
    store, kind = call.store, things.kind
    if "id" in filters:
        return {id for id in filters["id"] if id in store.ids(kind)}
    choices = [[store.ids(kind, **{name: value}) for value in filters[name]] for name in filters.keys() & INDEXED]
    for condition in filters.get("fixed_ips", ()):
        name, _, value = condition.partition("=")
        if name in ("ip_address", "subnet_id") and len(filters["fixed_ips"]) == 1:
            choices.append([store.ids(kind, **{f"fixed_ips__{name}": value})])
    if not choices or min(sum(map(len, choice)) for choice in choices) > 100:
        mine = (
            [store.ids(kind)] if call.caller.admin else [store.ids(kind, project_id=call.tenant), {*things.lent(call)}]
        )
        choices.append(mine)
    return set().union(*min(choices, key=lambda choice: sum(map(len, choice))))


def _has_all(view: Doc, filters: dict[str, list[str]]) -> bool:
    return all(_has(view, name, wanted) for name, wanted in filters.items())


def _has(view: Doc, name: str, wanted: list[str]) -> bool:
    if name in TAG_FILTERS:
        return passes(view.get("tags", ()), name, ",".join(wanted))
    value = view.get(name)
    if name == "fixed_ips":
        return any(_has_address(fixed, wanted) for fixed in value or ())
    if isinstance(value, bool):
        return value in [choice.lower() in ("true", "1") for choice in wanted]
    return any(str(item) in wanted for item in (value if isinstance(value, list) else [value]) if item is not None)


def _has_address(fixed: Doc, conditions: list[str]) -> bool:
    wanted: dict[str, list[str]] = {}
    for condition in conditions:
        name, _, value = condition.partition("=")
        wanted.setdefault(name, []).append(value)
    parts = wanted.pop("ip_address_substr", [""])
    return any(part in fixed["ip_address"] for part in parts) and all(fixed.get(n) in v for n, v in wanted.items())


def _sorted(call: Call, things: Collection, views: list[Doc]) -> list[Doc]:
    keys, directions = call.query.get("sort_key", []), call.query.get("sort_dir", [])
    if len(keys) != len(directions):
        raise Refusal(400, "The number of sort_keys and sort_dirs must be same")
    if unknown := sorted({*keys} - things.writable.keys() - things.read_only):
        raise Refusal(400, f"{unknown} is invalid attribute for sort_keys")
    for key, direction in reversed([*zip(keys, directions, strict=True)]):
        views.sort(key=lambda view, key=key: _rank(view.get(key)), reverse=direction == "desc")  # type: ignore[misc]
    return views


def _rank(value: Any) -> tuple[int, str]:
    return (value, "") if isinstance(value, int) else (-1, str(value or ""))


def _page(call: Call, things: Collection, views: list[Doc]) -> Doc:
    if not (limit := paging.limit_of(call)):
        return {things.plural: [narrow(call, view) for view in views]}
    backward = call.flag("page_reverse")
    views = views[::-1] if backward else views
    if marker := call.param("marker"):
        things.get(call, marker)
        ids = [view["id"] for view in views]
        views = (
            views[ids.index(marker) + 1 :] if marker in ids else [v for v in views if (v["id"] < marker) == backward]
        )
    views = views[:limit][::-1] if backward else views[:limit]
    links = []
    if views and (backward or len(views) == limit):
        links.append({"rel": "next", "href": call.root + paging.link(call, marker=views[-1]["id"])})
    if views and (not backward or len(views) == limit):
        previous = paging.link(call, marker=views[0]["id"], page_reverse="True")
        links.append({"rel": "previous", "href": call.root + previous})
    return {things.plural: [narrow(call, view) for view in views], f"{things.plural}_links": links}
