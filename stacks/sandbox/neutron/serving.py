"""The routes of a collection."""

from typing import TypeVar

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import listed, record, text
from stacks.sandbox.core.quotas import count
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import QUOTAS, api, disallowed, invalid
from stacks.sandbox.neutron.bodies import accept, clean, unwrap
from stacks.sandbox.neutron.collection import COLLECTIONS, Collection
from stacks.sandbox.neutron.listing import list_page, narrow

Things = TypeVar("Things", bound=Collection)
TAGS = listed(text(255, 1), 50)


def serve(things: Things, *, quota: bool = False) -> Things:
    COLLECTIONS[things.kind] = things
    if quota:
        QUOTAS.usages[things.kind] = count(things.kind)
    routes, one = Routes(things), f"{things.path}/{{id}}"
    api.route("GET", things.path)(routes.index)
    api.route("POST", things.path, 201)(routes.create)
    api.route("GET", one)(routes.show)
    api.route("PUT", one)(routes.update)
    api.route("DELETE", one, 204)(routes.delete)
    if things.standard:
        api.route("GET", f"{one}/tags")(routes.show_tags)
        api.route("PUT", f"{one}/tags")(routes.set_tags)
        api.route("DELETE", f"{one}/tags", 204)(routes.remove_tags)
        api.route("GET", f"{one}/tags/{{tag}}", 204)(routes.show_tag)
        api.route("PUT", f"{one}/tags/{{tag}}", 201)(routes.add_tag)
        api.route("DELETE", f"{one}/tags/{{tag}}", 204)(routes.remove_tags)
    return things


class Routes:
    """`ids` are those in the path: the parent's, if there is one, and then the thing's."""

    def __init__(self, things: Collection) -> None:
        self.things = things

    def index(self, call: Call, *ids: str) -> Doc:
        scope = {self.things.parent[1]: [self.things.parent[0].get(call, ids[0])["id"]]} if self.things.parent else {}
        return list_page(call, self.things, scope)

    def create(self, call: Call, *ids: str) -> Doc:
        things = self.things
        if isinstance(call.body, dict) and isinstance(rows := call.body.get(things.plural), list) and rows:
            bodies = [row if isinstance(row, dict) and things.key in row else {things.key: row} for row in rows]
            return {things.plural: [self._create(call, unwrap(body, things.key), ids) for body in bodies]}
        return {things.key: self._create(call, unwrap(call.body, things.key), ids)}

    def _create(self, call: Call, given: Doc, ids: tuple[str, ...]) -> Doc:
        things, action = self.things, f"create_{self.things.key}"
        values = accept(call, action, given, things.writable, things.read_only)
        if things.admin_writes and not call.caller.admin:
            raise disallowed(action)
        if things.parent:
            parent = things.parent[0].get_own(call, ids[0], action)
            values |= {things.parent[1]: parent["id"], "project_id": parent["project_id"]}
        return things.view(call, things.create(call, values))

    def show(self, call: Call, *ids: str) -> Doc:
        return {self.things.key: narrow(call, self.things.view(call, self._get(call, ids)))}

    def update(self, call: Call, *ids: str) -> Doc:
        things = self.things
        given = accept(call, f"update_{things.key}", unwrap(call.body, things.key), things.writable, things.read_only)
        return {things.key: things.view(call, things.update(call, self._get(call, ids, "update"), given))}

    def delete(self, call: Call, *ids: str) -> None:
        doc = self._get(call, ids, "delete")
        self.things.check_direct_delete(call, doc)
        self.things.delete(call, doc)

    def _get(self, call: Call, ids: tuple[str, ...], verb: str = "") -> Doc:
        things = self.things
        if things.parent:
            things.parent[0].get(call, ids[0])
        doc = things.get_own(call, ids[-1], f"{verb}_{things.key}") if verb else things.get(call, ids[-1])
        if things.parent and doc[things.parent[1]] != ids[0]:
            raise things.not_found(ids[-1])
        wanted, current = call.header("If-Match"), doc.get("revision_number")
        if verb and wanted and wanted != f"revision_number={current}":
            message = f"Constrained to {wanted.partition('=')[2]}, but current revision is {current}"
            raise Refusal(412, message, "RevisionNumberConstraintFailed")
        return doc

    def show_tags(self, call: Call, id: str) -> Doc:
        return {"tags": self.things.get(call, id)["tags"]}

    def set_tags(self, call: Call, id: str) -> Doc:
        return self._retag(call, id, clean("tags", call.body, record({"tags": TAGS}, ["tags"]))["tags"])

    def show_tag(self, call: Call, id: str, tag: str) -> None:
        if tag not in self.things.get(call, id)["tags"]:
            raise Refusal(404, f"Tag {tag} could not be found.", "TagNotFound")

    def add_tag(self, call: Call, id: str, tag: str) -> None:
        self._retag(call, id, clean("tags", [*{*self.things.get(call, id)["tags"], tag}], TAGS))

    def remove_tags(self, call: Call, id: str, tag: str = "") -> None:
        if tag:
            self.show_tag(call, id, tag)
        self._retag(call, id, [kept for kept in self.things.get(call, id)["tags"] if tag and kept != tag])

    def _retag(self, call: Call, id: str, tags: list[str]) -> Doc:
        if len(set(tags)) < len(tags):
            raise invalid(f"Duplicate items in the list: {tags}")
        doc = self._get(call, (id,), "update") | {"tags": sorted(tags)}
        return {"tags": self.things.save(call, doc)["tags"]}
