"""Designate: zones and record sets. It answers no DNS queries."""

import ipaddress
import re
from fnmatch import fnmatchcase
from typing import Any

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call, Refusal, new_id, public, timestamp
from stacks.sandbox.core.checks import STRINGS, Fields, integer, listed, one_of, optional, record, text
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step

PAGE = 20
NAME = re.compile(r"(\*\.)?((?!-)[A-Za-z0-9_-]{1,63}(?<!-)\.)+")
TYPES = ("A", "AAAA", "CNAME", "MX", "SRV", "TXT", "SPF", "NS", "PTR", "SSHFP", "CAA", "CERT", "NAPTR")
FILTERS = ("name", "type", "email", "status", "description", "ttl")
SHARED: Fields = {"ttl": optional(integer()), "description": optional(text(160))}
ZONE: Fields = {**SHARED, "email": text(255, 3), "masters": listed(lambda server: text()(server).removesuffix(":53"))}
NEW_ZONE: Doc = {"type": "PRIMARY", "email": "", "ttl": 3600, "masters": [], "attributes": {}, "serial": 0}
RECORDSET: Fields = {**SHARED, "records": listed(text(65535, 1), 20)}


def word_error(refusal: Refusal) -> Any:
    return {"code": refusal.status, "type": refusal.kind or "bad_request", "message": refusal.message}


api = Service("dns", "v2", ("dns",), "/dns", "designate", word_error)
api.documents[""] = lambda root: {"versions": [api.describe("v2.1", root)]}


def _invalid(reason: object) -> Refusal:
    return Refusal(400, f"Provided object does not match schema: {reason}", "invalid_object")


def _read(call: Call, fields: Fields, *required: str) -> Doc:
    try:
        given: Doc = record(fields, required)(call.body)
    except ValueError as error:
        raise _invalid(error) from None
    if "name" in given and not NAME.fullmatch(given["name"]):
        raise _invalid(f"'{given['name']}' is not a domain name")
    return given


def _need(call: Call, kind: str, id: str, **equal: str) -> Doc:
    """Even an admin sees only the project's own."""
    doc = call.store.get(kind, id)
    if doc is None or not (equal | {"project_id": call.tenant}).items() <= doc.items():
        raise Refusal(404, f"Could not find {'Zone' if kind == 'zone' else 'RecordSet'}", f"{kind}_not_found")
    return doc


def _living_zone(call: Call, id: str) -> Doc:
    if (zone := _need(call, "zone", id))["action"] == "DELETE":
        raise Refusal(400, "Can not update a deleting zone")
    return zone


def _list(call: Call, kind: str, **equal: str) -> Doc:
    if unknown := sorted(call.query.keys() - {*FILTERS, "limit", "marker"}):
        raise Refusal(400, f"Invalid filters {', '.join(unknown)}")
    patterns = {name: re.sub(r"[?\[]", r"[\g<0>]", call.param(name)) for name in call.query.keys() & FILTERS}
    rows = call.store.find(kind, **equal)
    rows = [row for row in rows if all(fnmatchcase(str(row.get(n)), pattern) for n, pattern in patterns.items())]
    limit = paging.limit_of(call) or PAGE
    page, links = paging.after_marker(call, rows)[:limit], {"self": call.root + paging.link(call)}
    if len(page) == limit:
        links["next"] = call.root + paging.link(call, marker=page[-1]["id"])
    return {f"{kind}s": [public(row) for row in page], "links": links, "metadata": {"total_count": len(rows)}}


def _new(call: Call) -> Doc:
    return {"id": new_id(), "project_id": call.tenant, "created_at": timestamp(suffix=""), "description": None}


def _begin(call: Call, kind: str, doc: Doc, action: str) -> Doc:
    doc |= {"status": "PENDING", "action": action, "version": doc.get("version", 0) + 1}
    zone = doc if kind == "zone" else call.store.need("zone", doc["zone_id"])
    zone["serial"] += 1
    call.store.put("zone", zone)
    later(call, kind, doc, published, kind)
    return public(doc)


@step("zone")
@step("recordset")
def published(call: Call, doc: Doc, kind: str) -> None:
    if call.doom:
        call.store.put(kind, doc | {"status": "ERROR"})
    elif doc["action"] == "DELETE":
        call.store.delete(kind, doc["id"])
        call.store.delete_where("recordset", zone_id=doc["id"])
    else:
        call.store.put(kind, doc | {"status": "ACTIVE", "action": "NONE"})


def _check_zone(zone: Doc, given: Doc) -> None:
    if zone["type"] == "PRIMARY" and (zone["masters"] or "@" not in zone["email"]):
        raise _invalid("a PRIMARY zone has an 'email' and no 'masters'")
    if zone["type"] == "SECONDARY" and (not zone["masters"] or given.keys() & {"email", "ttl"}):
        raise _invalid("a SECONDARY zone has 'masters', and neither 'email' nor 'ttl'")


def _parents(name: str) -> list[str]:
    return [name[dot.end() :] for dot in re.finditer(r"\.(?=.)", name)]


@api.route("POST", "/zones", 202)
def create_zone(call: Call) -> Doc:
    given = _read(call, {**ZONE, "name": text(), "type": one_of("PRIMARY", "SECONDARY"), "attributes": STRINGS}, "name")
    zone = _new(call) | NEW_ZONE | given
    _check_zone(zone, given)
    zone |= {"_name": zone["name"].lower(), "_parents": _parents(zone["name"].lower())}
    if not zone["_parents"] or "*" in zone["name"]:
        raise Refusal(400, "More than one label is required, and no wildcard", "invalid_zone_name")
    if call.store.ids("zone", _name=zone["_name"]):
        raise Refusal(409, "Duplicate Zone", "duplicate_zone")
    above = [other for parent in zone["_parents"] for other in call.store.find("zone", _name=parent)]
    for kind, others in (("child", above), ("parent", call.store.find("zone", _parents=zone["_name"]))):
        if any(other["project_id"] != call.tenant for other in others):
            raise Refusal(403, "Unable to create a zone above or below another project's zone", f"illegal_{kind}")
    return _begin(call, "zone", zone, "CREATE")


@api.route("GET", "/zones")
def list_zones(call: Call) -> Doc:
    return _list(call, "zone", project_id=call.tenant)


@api.route("GET", "/zones/{id}")
def show_zone(call: Call, id: str) -> Doc:
    return public(_need(call, "zone", id))


@api.route("PATCH", "/zones/{id}", 202)
def update_zone(call: Call, id: str) -> Doc:
    zone = _living_zone(call, id) | (given := _read(call, ZONE))
    _check_zone(zone, given)
    return _begin(call, "zone", zone, "UPDATE")


@api.route("DELETE", "/zones/{id}", 202)
def delete_zone(call: Call, id: str) -> Doc:
    zone = _need(call, "zone", id)
    if call.store.ids("zone", _parents=zone["_name"]):
        raise Refusal(400, "Please delete any subzones before deleting this zone", "zone_has_sub_zone")
    return _begin(call, "zone", zone, "DELETE")


def _check_records(recordset: Doc) -> None:
    recordset["records"] = list(dict.fromkeys(recordset["records"]))  # Designate merges those that repeat
    kind, records = recordset["type"], recordset["records"]
    if kind == "CNAME" and len(records) > 1:
        raise Refusal(400, "CNAME recordsets may not have more than 1 record")
    for data in records:
        if kind in ("CNAME", "NS", "PTR", "MX", "SRV") and not data.endswith("."):
            raise _invalid(f"'{data}' does not end with a host name")
        try:
            {"A": ipaddress.IPv4Address, "AAAA": ipaddress.IPv6Address}.get(kind, str)(data)
        except ValueError:
            raise _invalid(f"'{data}' is not the address of an {kind} record") from None


def _check_place(call: Call, zone: Doc, name: str, kind: str) -> None:
    neighbours = {other["type"] for other in call.store.find("recordset", zone_id=zone["id"], name=name)}
    if zone["type"] != "PRIMARY":
        raise Refusal(403, "The records of a SECONDARY zone cannot be changed", "forbidden")
    if not f".{name}".endswith(f".{zone['name']}"):
        raise Refusal(400, "RecordSet is not contained within its parent zone", "invalid_recordset_location")
    if (kind == "CNAME" and (neighbours or name == zone["name"])) or "CNAME" in neighbours:
        raise Refusal(400, "CNAME recordsets may not share a name with any other records", "invalid_recordset_location")
    if kind in neighbours or (kind, name) == ("NS", zone["name"]):
        raise Refusal(409, "Duplicate RecordSet", "duplicate_recordset")


@api.route("POST", "/zones/{zone}/recordsets", 202)
def create_recordset(call: Call, zone_id: str) -> Doc:
    zone = _living_zone(call, zone_id)
    given = _read(call, {**RECORDSET, "name": text(), "type": one_of(*TYPES)}, "name", "type", "records")
    _check_records(given)
    _check_place(call, zone, given["name"], given["type"])
    recordset = _new(call) | {"zone_id": zone_id, "zone_name": zone["name"], "ttl": None} | given
    return _begin(call, "recordset", recordset, "CREATE")


@api.route("GET", "/zones/{zone}/recordsets")
def list_recordsets(call: Call, zone_id: str) -> Doc:
    return _list(call, "recordset", zone_id=_need(call, "zone", zone_id)["id"])


@api.route("GET", "/zones/{zone}/recordsets/{id}")
def show_recordset(call: Call, zone_id: str, id: str) -> Doc:
    return public(_need(call, "recordset", id, zone_id=zone_id))


@api.route("PUT", "/zones/{zone}/recordsets/{id}", 202)
def update_recordset(call: Call, zone_id: str, id: str) -> Doc:
    recordset = _need(call, "recordset", id, zone_id=_living_zone(call, zone_id)["id"]) | _read(call, RECORDSET)
    _check_records(recordset)
    return _begin(call, "recordset", recordset, "UPDATE")


@api.route("DELETE", "/zones/{zone}/recordsets/{id}", 202)
def delete_recordset(call: Call, zone_id: str, id: str) -> Doc:
    return _begin(call, "recordset", _need(call, "recordset", id, zone_id=_living_zone(call, zone_id)["id"]), "DELETE")
