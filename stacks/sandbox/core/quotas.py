"""Limits by tenant and service. Everything is unlimited (-1) until it is set."""

from collections.abc import Callable
from dataclasses import dataclass, field

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import checked, integer
from stacks.sandbox.core.store import Doc, Store

Usage = Callable[[Store, str], int]


def count(kind: str) -> Usage:
    return lambda store, tenant: len(store.ids(kind, project_id=tenant))


def total(measure: Callable[[Doc], int], *kinds: str) -> Usage:
    return lambda store, tenant: sum(measure(doc) for kind in kinds for doc in store.find(kind, project_id=tenant))


@dataclass
class Quotas:
    service: str
    usages: dict[str, Usage] = field(default_factory=dict)

    def limits(self, store: Store, tenant: str) -> dict[str, int]:
        return dict.fromkeys(self.usages, -1) | self._set(store, tenant)

    def used(self, store: Store, tenant: str, name: str) -> int:
        return self.usages[name](store, tenant)

    def exceeded(self, store: Store, tenant: str, **wanted: int) -> dict[str, int]:
        """The limits that so much more would break."""
        limits = self._set(store, tenant)
        return {
            name: limits[name]
            for name, more in wanted.items()
            if more > 0 and 0 <= limits.get(name, -1) < self.used(store, tenant, name) + more
        }

    def change(self, store: Store, tenant: str, given: Doc) -> None:
        if unknown := sorted(given.keys() - self.usages.keys()):
            raise Refusal(400, f"Unknown quota resources {unknown}. There are: {', '.join(self.usages)}.")
        limits = self._set(store, tenant) | {name: checked(name, value, integer(-1)) for name, value in given.items()}
        store.put("quota", {"id": f"{self.service}/{tenant}", "project_id": tenant, "limits": limits})

    def reset(self, store: Store, tenant: str) -> None:
        store.delete("quota", f"{self.service}/{tenant}")

    def details(self, store: Store, tenant: str, used: str = "in_use") -> Doc:
        limits = self.limits(store, tenant).items()
        return {name: {"limit": limit, used: self.used(store, tenant, name), "reserved": 0} for name, limit in limits}

    def absolute(self, store: Store, tenant: str, names: dict[str, tuple[str, str]]) -> dict[str, int]:
        """For GET /limits, which has its own names for each quota's limit and use."""
        limits = self.limits(store, tenant)
        used = {shown: self.used(store, tenant, name) for name, (_, shown) in names.items() if shown}
        return {shown: limits[name] for name, (shown, _) in names.items()} | used

    def _set(self, store: Store, tenant: str) -> dict[str, int]:
        row = store.get("quota", f"{self.service}/{tenant}")
        return row["limits"] if row else {}


def require_own(call: Call, tenant: str, rule: str) -> None:
    if tenant != call.tenant:
        call.require_admin(rule)
