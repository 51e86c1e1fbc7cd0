"""What all of Neutron's collections have in common. A subclass declares its fields and adds its own rules."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import ClassVar

from stacks.sandbox.core.calls import Call, Refusal, new_id, public, timestamp
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import QUOTAS, disallowed
from stacks.sandbox.neutron.bodies import NAME, OWNER, REQUIRED, WORKED_OUT, Field

COLLECTIONS: dict[str, "Collection"] = {}
STANDARD = ("tags", "created_at", "updated_at", "revision_number")


class Collection:
    kind: ClassVar[str]  # in the store
    path: ClassVar[str]
    fields: ClassVar[Mapping[str, Field]]
    derived: ClassVar[tuple[str, ...]] = ()  # shown, and never written
    admin_sees: ClassVar[tuple[str, ...]] = ()
    standard: ClassVar[bool] = True  # has a description, tags, times and a revision number
    admin_writes: ClassVar[bool] = False
    parent: ClassVar[tuple["Collection", str] | None] = None  # whose id is in the path, and the field that keeps it
    singular: ClassVar[str] = ""  # in bodies, if it is not the kind
    missing: ClassVar[str] = ""  # the words of a 404, if they are not the usual ones

    @cached_property
    def key(self) -> str:
        return self.singular or self.kind

    @cached_property
    def plural(self) -> str:
        return self.key.removesuffix("y") + "ies" if self.key.endswith("y") else f"{self.key}s"

    @cached_property
    def writable(self) -> Mapping[str, Field]:
        return {
            "project_id": OWNER,
            "tenant_id": OWNER,
            **({"description": NAME} if self.standard else {}),
            **self.fields,
        }

    @cached_property
    def read_only(self) -> frozenset[str]:
        return frozenset(("id", *self.derived, *(STANDARD if self.standard else ())))

    @cached_property
    def defaults(self) -> Doc:
        fields = self.writable.items()
        return {name: f.default for name, f in fields if f.default is not REQUIRED and f.default is not WORKED_OUT}

    def not_found(self, id: str) -> Refusal:
        title = self.kind.title().replace("_", "")
        kind, _, words = (self.missing or f"{title}NotFound: {title} {{}} could not be found.").partition(": ")
        return Refusal(404, words.format(id), kind)

    def lent(self, call: Call) -> Iterable[str]:
        """The ids of other tenants' things that the caller may see."""
        return lent_ids(call, self.kind)

    def sees(self, call: Call, doc: Doc) -> bool:
        return call.owns(doc) or bool(grants(call, doc["id"]))

    def get(self, call: Call, id: str) -> Doc:
        doc = call.store.get(self.kind, id)
        if doc is None or not self.sees(call, doc):
            raise self.not_found(id)
        return doc

    def get_own(self, call: Call, id: str, action: str) -> Doc:
        doc = self.get(call, id)
        if not (call.caller.admin or (call.owns(doc) and not self.admin_writes)):
            raise disallowed(action)
        return doc

    def view(self, call: Call, doc: Doc) -> Doc:
        shown = public(doc) | {"tenant_id": doc["project_id"]} | self.derive(call, doc)
        for name in () if call.caller.admin else self.admin_sees:
            shown.pop(name, None)
        return shown

    def create(self, call: Call, given: Doc) -> Doc:
        """`given` is clean. Also how one part of the cloud makes a thing of another."""
        doc = {"id": new_id(), **{name: copy(value) for name, value in self.defaults.items()}, **given}
        doc.setdefault("project_id", doc.pop("tenant_id", call.tenant))
        if doc["project_id"] != call.tenant and not call.caller.admin:
            raise Refusal(400, "Specifying 'project_id' other than the authenticated project is not allowed.")
        if self.standard:
            doc |= {"tags": [], "created_at": timestamp(), "updated_at": timestamp(), "revision_number": 1}
        if not doc.get("_given") and QUOTAS.exceeded(call.store, doc["project_id"], **{self.kind: 1}):
            raise Refusal(409, f"Quota exceeded for resources: ['{self.kind}'].", "OverQuota")
        self.creating(call, doc)
        return call.store.put(self.kind, doc)

    def update(self, call: Call, old: Doc, given: Doc) -> Doc:
        doc = old | given
        self.updating(call, old, doc, given)
        return self.save(call, doc)

    def save(self, call: Call, doc: Doc) -> Doc:
        if self.standard:
            doc |= {"updated_at": timestamp(), "revision_number": doc["revision_number"] + 1}
        return call.store.put(self.kind, doc)

    def delete(self, call: Call, doc: Doc) -> None:
        self.deleting(call, doc)
        call.store.delete(self.kind, doc["id"])
        call.store.delete_where("rbac_policy", object_id=doc["id"])

    def listing(self, call: Call) -> None:
        """Runs before a list is made."""

    def derive(self, call: Call, doc: Doc) -> Doc:
        return {}

    def creating(self, call: Call, doc: Doc) -> None:
        """Completes `doc`, or refuses."""

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        """Completes `doc`, or refuses."""

    def deleting(self, call: Call, doc: Doc) -> None:
        """Removes what goes with `doc`, or refuses."""

    def check_direct_delete(self, call: Call, doc: Doc) -> None:
        """Refuses what only another part of the cloud may delete."""


def grants(call: Call, id: str) -> set[str]:
    """The RBAC actions that the caller has on a thing."""
    policies = call.store.find("rbac_policy", object_id=id)
    return {policy["action"] for policy in policies if policy["target_tenant"] in ("*", call.tenant)}


def lent_ids(call: Call, kind: str) -> set[str]:
    policies = [p for target in ("*", call.tenant) for p in call.store.find("rbac_policy", target_tenant=target)]
    return {policy["object_id"] for policy in policies if policy["object_type"] == kind}
