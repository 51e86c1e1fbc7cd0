"""A load balancer and its parts. Any change makes the load balancer PENDING, and then it takes no other."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call, Refusal, new_id, public, timestamp
from stacks.sandbox.core.checks import Fields, boolean, listed, optional, read, text
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.tags import passes
from stacks.sandbox.core.transitions import later, step

PARTS: dict[str, "Part"] = {}
STANDARD: Fields = {"admin_state_up": boolean, "tags": listed(text())}
NAMED: Fields = {"name": lambda value: optional(text())(value) or ""}
DESCRIBED: Fields = {**NAMED, "description": NAMED["name"]}
NOT_FILTERS = ("limit", "marker", "fields", "sort", "sort_key", "sort_dir", "page_reverse")


def word_error(refusal: Refusal) -> Any:
    return {
        "faultcode": "Client" if refusal.status < 500 else "Server",
        "faultstring": refusal.message,
        "debuginfo": None,
    }


api = Service("load-balancer", "v2", ("load-balancer",), "/load-balancer", "octavia", word_error, formerly="v2.0")
api.documents[""] = lambda root: {"versions": [api.describe("v2.28", root)]}


def invalid(detail: str) -> Refusal:
    return Refusal(400, f"Validation failure: {detail}")


def links(call: Call, kind: str, **equal: str) -> list[Doc]:
    return [{"id": id} for id in call.store.ids(kind, **equal)]


class Part:
    """Its methods named for an HTTP verb are routes. `ids` are those in the path: its parent's, if any, and its own."""

    kind: ClassVar[str]  # in the store
    title: ClassVar[str]  # in errors
    key: ClassVar[str]  # in bodies
    plural: ClassVar[str]
    fixed: ClassVar[Fields]  # given in a create only
    changeable: ClassVar[Fields]
    required: ClassVar[tuple[str, ...]] = ()
    defaults: ClassVar[Mapping[str, Any]] = {}  # also what null stands for
    under: ClassVar[tuple[str, str] | None] = None  # the kind whose id is in the path, and the field that keeps it
    locks: ClassVar[tuple[str, str] | None] = None  # likewise, what is PENDING with it and must be ACTIVE beforehand

    def owner(self, call: Call, doc: Doc) -> Doc:
        """What a new one belongs to."""
        raise NotImplementedError

    def checking(self, call: Call, doc: Doc, given: Doc) -> None:
        """Completes a new or changed `doc`, or refuses."""

    def created(self, call: Call, doc: Doc) -> None:
        """Does the worker's part of a create. A refusal leaves `doc` in ERROR."""

    def deleted(self, call: Call, doc: Doc) -> None:
        """Does the worker's part of a delete that was asked for `doc` itself."""

    def deleting(self, call: Call, doc: Doc) -> None:
        """Refuses."""

    def removed(self, call: Call, doc: Doc) -> None:
        """Removes what goes with `doc`."""

    def derive(self, call: Call, doc: Doc) -> Doc:
        return {}

    def has(self, call: Call, doc: Doc, name: str, wanted: str) -> bool:
        """Whether `doc` passes one filter of a list."""
        if name == "tags":
            return passes(doc["tags"], name, wanted)
        return str(doc["_balancer" if name == "loadbalancer_id" else name]) == wanted

    def need(self, call: Call, id: str) -> Doc:
        if (doc := call.store.get(self.kind, id)) is None:
            raise Refusal(404, f"{self.title} {id} not found.")
        if not call.owns(doc):
            raise Refusal(403, "Policy does not allow this request to be performed.")
        return doc

    def view(self, call: Call, doc: Doc) -> Doc:
        shown = public(doc)
        operating = "ONLINE" if doc["status"] == "ACTIVE" and doc["admin_state_up"] else "OFFLINE"
        shown |= {"provisioning_status": shown.pop("status"), "operating_status": operating}
        return shown | self.derive(call, doc)

    def index(self, call: Call, *ids: str) -> Doc:
        scope = self._scope(call, ids) or ({} if call.caller.admin else {"project_id": call.tenant})
        filters = {name: call.param(name) for name in call.query if name not in NOT_FILTERS}
        if filters.keys() - {"id", "project_id", "loadbalancer_id", *scope, *STANDARD, *self.fixed, *self.changeable}:
            raise Refusal(400, "One or more of the supplied filters are not valid.")
        docs = call.store.find(self.kind, **scope)
        rows = [doc for doc in docs if all(self.has(call, doc, *each) for each in filters.items())]
        return paging.page(call, self.plural, rows, self.view)

    def get(self, call: Call, *ids: str) -> Doc:
        return {self.key: self.view(call, self._named(call, ids))}

    def post(self, call: Call, *ids: str) -> Doc:
        fields = {"project_id": text(36), **STANDARD, **self.fixed, **self.changeable}
        given = self._filled(read(call, self.key, fields, self.required)) | self._scope(call, ids)
        doc = (
            dict.fromkeys(fields) | {"admin_state_up": True, "tags": []} | dict.fromkeys(fields.keys() & DESCRIBED, "")
        )
        doc |= {**self.defaults, **given, "id": new_id(), "created_at": timestamp(suffix=""), "updated_at": None}
        owner = self.owner(call, doc)
        doc |= {"project_id": owner["project_id"], "_balancer": owner["_balancer"]}
        return self._change(call, doc, given, "PENDING_CREATE")

    def put(self, call: Call, *ids: str) -> Doc:
        doc, given = self._named(call, ids), self._filled(read(call, self.key, {**STANDARD, **self.changeable}))
        return self._change(call, doc | given | {"updated_at": timestamp(suffix="")}, given, "PENDING_UPDATE")

    def delete(self, call: Call, *ids: str) -> None:
        doc = self._named(call, ids)
        self.deleting(call, doc)
        self._require_idle(call, doc, "PENDING_DELETE")
        self._begin(call, doc, "PENDING_DELETE")

    def remove(self, call: Call, **equal: str) -> None:
        for doc in call.store.find(self.kind, **equal):
            call.store.delete(self.kind, doc["id"])
            self.removed(call, doc)

    def locked(self, call: Call, doc: Doc) -> Doc | None:
        return call.store.get(self.locks[0], doc[self.locks[1]]) if self.locks else None

    def mark_locked(self, call: Call, doc: Doc, status: str) -> None:
        if self.locks and (parent := self.locked(call, doc)):
            call.store.put(self.locks[0], parent | {"status": status})

    def _change(self, call: Call, doc: Doc, given: Doc, status: str) -> Doc:
        self._require_idle(call, doc, status)
        self.checking(call, doc, given)
        self._begin(call, doc, status)
        return {self.key: self.view(call, doc)}

    def _require_idle(self, call: Call, doc: Doc, status: str) -> None:
        if (parent := self.locked(call, doc)) and self.locks and parent["status"] != "ACTIVE":
            raise Refusal(409, f"{PARTS[self.locks[0]].title} {parent['id']} is immutable and cannot be updated.")
        id, whole = doc["_balancer"], self.kind == "loadbalancer"
        state = (call.store.get("loadbalancer", id) or {"status": "ACTIVE"})["status"]
        if state == "ACTIVE" or (whole and (state, status) == ("ERROR", "PENDING_DELETE")):
            return
        if whole:
            raise Refusal(409, f"Invalid state {state} of loadbalancer resource {id}")
        raise Refusal(409, f"Load Balancer {id} is immutable and cannot be updated.")

    def _begin(self, call: Call, doc: Doc, status: str) -> None:
        doc["status"] = status
        call.store.put(self.kind, doc)
        self.mark_locked(call, doc, "PENDING_UPDATE")
        balancer = call.store.need("loadbalancer", doc["_balancer"])
        balancer["status"] = status if self.kind == "loadbalancer" else "PENDING_UPDATE"
        later(call, "loadbalancer", balancer, provisioned, self.kind, doc["id"])

    def _filled(self, given: Doc) -> Doc:
        return {name: self.defaults.get(name) if value is None else value for name, value in given.items()}

    def _scope(self, call: Call, ids: tuple[str, ...]) -> dict[str, str]:
        return {self.under[1]: PARTS[self.under[0]].need(call, ids[0])["id"]} if self.under else {}

    def _named(self, call: Call, ids: tuple[str, ...]) -> Doc:
        scope, doc = self._scope(call, ids), self.need(call, ids[-1])
        if any(doc[field] != id for field, id in scope.items()):
            raise Refusal(404, f"{self.title} {doc['id']} not found.")
        return doc


@step("loadbalancer")
def provisioned(call: Call, balancer: Doc, kind: str, id: str) -> None:
    """A part that fails is in ERROR, and leaves its load balancer usable."""
    part, doc, failed = PARTS[kind], call.store.need(kind, id), bool(call.doom)
    part.mark_locked(call, doc, "ACTIVE")
    call.store.put("loadbalancer", balancer | {"status": "ACTIVE"})
    if doc["status"] == "PENDING_DELETE" and not failed:
        call.store.delete(kind, id)
        part.removed(call, doc)
        part.deleted(call, doc)
        return
    if doc["status"] == "PENDING_CREATE" and not failed:
        try:
            part.created(call, doc)
        except Refusal:
            failed = True
    call.store.put(kind, doc | {"status": "ERROR" if failed else "ACTIVE"})


Served = TypeVar("Served", bound=Part)


def serve(part: Served, path: str) -> Served:
    PARTS[part.kind] = part
    api.route("GET", path)(part.index)
    api.route("POST", path, 201)(part.post)
    api.route("GET", f"{path}/{{id}}")(part.get)
    api.route("PUT", f"{path}/{{id}}")(part.put)
    api.route("DELETE", f"{path}/{{id}}", 204)(part.delete)
    return part
