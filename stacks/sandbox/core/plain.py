"""Serves plain REST collections from a table: list, create, show, update and delete, with no passing states."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto
from typing import Any

from stacks.sandbox.core.calls import Call, Refusal, new_id, public
from stacks.sandbox.core.checks import Fields, checked, read, record
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc


class Access(Enum):
    OWNER = auto()  # a tenant sees and changes its own, and an admin everybody's
    ADMIN_WRITES = auto()  # everybody sees all of them
    ADMIN = auto()


@dataclass(frozen=True)
class Refers:
    """A field that holds the id of another document, or a list of such ids. That document must exist."""

    kind: str
    missing: int = 404  # the status if it does not
    in_use: int = 0  # the status that refuses its delete. With 0 the delete takes this document along


@dataclass(frozen=True)
class Plain:
    """One row of the table. Every document has `project_id`, its maker's tenant, so that control routes find it."""

    kind: str  # in the store
    path: str
    fields: Fields
    _: KW_ONLY
    singular: str | None = None  # the key around one object: by default the kind, and "" for none
    plural: str = ""  # the key around a list: by default the kind and an s
    access: Access = Access.OWNER
    required: tuple[str, ...] = ()
    defaults: Doc = field(default_factory=dict)  # any other field starts as null
    fixed: tuple[str, ...] = ()  # an update that changes one of these gets 400
    unique: tuple[str, ...] = ()  # a second document with the same values in all of these gets 409
    refers: Mapping[str, Refers] = field(default_factory=dict)
    key: str = "id"  # the field that addresses a document
    update_method: str = "PUT"  # "" if it cannot be changed
    statuses: tuple[int, int] = (201, 204)  # of a create and of a delete
    make_id: Callable[[], str] = new_id
    saving: Callable[[Call, Doc], object] = lambda call, doc: None  # may refuse the document, or edit it
    deleting: Callable[[Call, Doc], object] = lambda call, doc: None  # may refuse, or tidy up
    view: Callable[[Call, Doc], Doc] = lambda call, doc: public(doc)

    def get(self, call: Call, id: str, *, to_change: bool = False) -> Doc:
        self._permit(call, to_change)
        doc = call.store.first(self.kind, **{self.key: id}) if self.key != "id" else call.store.get(self.kind, id)
        if doc is None or not self._sees(call, doc):
            raise Refusal(404, f"Could not find {_noun(self.kind)}: {id}.")
        return doc

    def matching(self, call: Call) -> list[Doc]:
        """Return what the caller may see. A parameter that names a field filters by it, and others are ignored."""
        self._permit(call, False)
        docs = call.store.find(self.kind, **({"project_id": call.tenant} if self.access is Access.OWNER else {}))
        wanted = {name: call.param(name) for name in call.query.keys() & {"id", *self.fields}}
        return [doc for doc in docs if all(_equal(doc.get(name), value) for name, value in wanted.items())]

    def index(self, call: Call) -> Doc:
        return {self.plural or f"{self.kind}s": [self.view(call, doc) for doc in self.matching(call)]}

    def show(self, call: Call, id: str) -> Doc:
        return self.answer(call, self.get(call, id))

    def create(self, call: Call) -> Doc:
        self._permit(call, True)
        doc = dict.fromkeys(self.fields) | self.defaults | self._given(call, self.required)
        doc |= {"id": doc.get("id") or self.make_id(), "project_id": call.tenant}
        if call.store.get(self.kind, doc["id"]):
            raise Refusal(409, f"The {_noun(self.kind)} {doc['id']} already exists.")
        return self.answer(call, self.save(call, doc))

    def update(self, call: Call, id: str) -> Doc:
        doc, given = self.get(call, id, to_change=True), self._given(call, ())
        if changed := [name for name in ("id", *self.fixed) if given.get(name, doc[name]) != doc[name]]:
            raise Refusal(400, f"Cannot change the {changed[0]} of a {_noun(self.kind)}.")
        return self.answer(call, self.save(call, doc | given))

    def delete(self, call: Call, id: str) -> None:
        self.remove(call, self.get(call, id, to_change=True))

    def save(self, call: Call, doc: Doc) -> Doc:
        self.saving(call, doc)
        for name, refers in self.refers.items():
            for other in doc[name] if isinstance(doc[name], list) else filter(None, [doc[name]]):
                if not call.store.get(refers.kind, other):
                    raise Refusal(refers.missing, f"Could not find {_noun(refers.kind)}: {other}.")
        if self.unique and call.store.others(self.kind, doc, *self.unique):
            raise Refusal(409, f"A {_noun(self.kind)} with the {self.unique[0]} {doc[self.unique[0]]} already exists.")
        return call.store.put(self.kind, doc)

    def remove(self, call: Call, doc: Doc) -> None:
        """Delete a document with those that go along, unless one that refers to it forbids that."""
        self.deleting(call, doc)
        links = [(row, *link) for row in TABLE.values() for link in row.refers.items() if link[1].kind == self.kind]
        for row, name, refers in links:
            while user := call.store.first(row.kind, **{name: doc["id"]}):
                if refers.in_use:
                    message = f"The {_noun(self.kind)} {doc['id']} is in use by the {_noun(row.kind)} {user['id']}."
                    raise Refusal(refers.in_use, message)
                row.remove(call, user)
        call.store.delete(self.kind, doc["id"])

    def answer(self, call: Call, doc: Doc) -> Doc:
        return {self._wrapper: self.view(call, doc)} if self._wrapper else self.view(call, doc)

    @property
    def _wrapper(self) -> str:
        return self.kind if self.singular is None else self.singular

    def _given(self, call: Call, required: tuple[str, ...]) -> Doc:
        if self._wrapper:
            return read(call, self._wrapper, self.fields, required)
        given: Doc = checked("body", call.body, record(self.fields, required))
        return given

    def _sees(self, call: Call, doc: Doc) -> bool:
        return self.access is not Access.OWNER or call.owns(doc)

    def _permit(self, call: Call, changing: bool) -> None:
        if self.access is Access.ADMIN or (changing and self.access is Access.ADMIN_WRITES):
            call.require_admin(f"{self.kind}:{'change' if changing else 'get'}")


TABLE: dict[str, Plain] = {}


def serve(api: Service, *rows: Plain) -> None:
    """Give each row its routes. A route that is added afterwards for the same method and path takes its place."""
    for row in rows:
        TABLE[row.kind], (created, deleted) = row, row.statuses
        api.route("GET", row.path)(row.index)
        api.route("POST", row.path, created)(row.create)
        api.route("GET", f"{row.path}/{{id}}")(row.show)
        api.route("DELETE", f"{row.path}/{{id}}", deleted)(row.delete)
        if row.update_method:
            api.route(row.update_method, f"{row.path}/{{id}}")(row.update)


def _equal(held: Any, asked: str) -> bool:
    return str(held) == (asked.title() if isinstance(held, bool) else asked)


def _noun(kind: str) -> str:
    return kind.replace("_", " ")
