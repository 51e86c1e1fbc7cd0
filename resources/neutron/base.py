"""What Neutron's objects have in common: statuses, tags, value_specs and quotas."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from resources import marks
from resources.cloud.refusals import NO_SUCH_ROUTE
from resources.contract import (
    Blocker,
    Change,
    Context,
    Done,
    Effect,
    Failure,
    Impact,
    NotFound,
    NotYet,
    QuotaUse,
    Thing,
    Unreachable,
)
from resources.neutron import blockers
from resources.rest import RestObject
from resources.schema import Flaw
from resources.values import Values

# Fields that templates reach only through value_specs, and whose change cuts traffic.
_INTERRUPTING_SPECS = frozenset(
    {"admin_state_up", "binding:host_id", "binding:profile", "binding:vnic_type", "external_gateway_info", "fixed_ips"}
    | {"gateway_ip", "mac_address", "mtu", "port_security_enabled", "routes", "security_groups"}
)


class NeutronObject(RestObject):
    service = "network"
    separate: ClassVar[frozenset[str]] = frozenset({"tags"})  # properties that `set_apart` takes care of

    def set_apart(self, ctx: Context, thing: Thing, name: str, value: Any) -> None:
        """Set a property that has calls of its own. `value` is None once it is left out."""
        ctx.cloud.call(self.service, "PUT", self.url(thing.values, thing.physical_id, name), {name: value or []})

    def check(self, written: Values) -> Iterable[Flaw]:
        for key in _specs(written):
            if key in written:
                yield Flaw(("value_specs", key), "is also given as a property")

    def fields(self, ctx: Context, values: Values) -> dict[str, Any]:
        ordinary = {name: value for name, value in values.items() if name not in {*self.separate, "value_specs"}}
        return super().fields(ctx, ordinary) | _specs(values)

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        specs = _specs(recorded)
        values = {name: value for name, value in super().seen(row, recorded).items() if name not in specs}
        if specs:
            values["value_specs"] = {key: _spec_seen(row, key, value) for key, value in specs.items()}
        return values

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "tenant_id":
            return bool(row.get("project_id", row.get("tenant_id")) == values.get(name, ctx.cloud.tenant))
        return super().satisfies(ctx, row, name, values)

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Leave out value_specs if one of its keys is dropped, since Neutron's default for that key is unknown."""
        dropped = _specs(thing.values).keys() - _specs(change.values).keys()
        return [name for name in super().already_so(ctx, thing, change) if not (name == "value_specs" and dropped)]

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        effects = list(super().update_effects(ctx, thing, change))
        specs = _specs(change.values) if "value_specs" in change.names else {}
        if keys := sorted(specs.keys() & _INTERRUPTING_SPECS):
            row, old = self.get(ctx, thing), _specs(thing.values)
            changed = [key for key in keys if _spec_differs(row, key, old.get(key), specs[key])]
            effects += [Effect(Impact.INTERRUPTS, f"its {key} changes, which can cut traffic") for key in changed]
        return effects

    def post(self, ctx: Context, values: Values, body: Values) -> Values:
        with self.needing_extension(ctx):
            return super().post(ctx, values, body)

    @contextmanager
    def needing_extension(self, ctx: Context) -> Iterator[None]:
        """Turn a path that is not served into a plain failure, if that is because the extension is off."""
        try:
            yield
        except Unreachable as error:
            if not self._lacks_extension(ctx, error):
                raise
            raise Failure(f"This cloud's Neutron lacks the extension that {self.type_name} needs.") from None

    def find(self, ctx: Context, values: Values) -> list[str]:
        """Return the ids that carry the token. A parent that is gone, or an extension that is off, holds none."""
        try:
            return self.marked_with_token(ctx, values)
        except NotFound:
            return []
        except Unreachable as error:
            if not self._lacks_extension(ctx, error):
                raise
            return []

    def marked_with_token(self, ctx: Context, values: Values) -> list[str]:
        return super().find(ctx, values)

    def busy(self, row: Values) -> bool:
        return row.get("status") == "BUILD"

    def problem(self, row: Values) -> str:
        return f"Neutron gives the {self.singular} the status ERROR" if row.get("status") == "ERROR" else ""

    def unfinished(self, ctx: Context, values: Values) -> bool:
        return any(values.get(name) for name in self.separate) or super().unfinished(ctx, values)

    def finish(self, ctx: Context, thing: Thing) -> None:
        super().finish(ctx, thing)
        for name in sorted(self.separate):
            if thing.values.get(name):
                self.set_apart(ctx, thing, name, thing.values[name])

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if not ctx.progress.get("sent"):
            for name in sorted(self.separate & change.names):
                self.set_apart(ctx, thing, name, change.values.get(name))
        return super().update(ctx, thing, change)

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        if "value_specs" in change.names:
            specs = self._specs_to_send(ctx, thing, _specs(change.values))
            change = Change({**change.values, "value_specs": specs}, change.names)
        return super().update_body(ctx, thing, change)

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return super().predict(values, thing, changed.union(_specs(values)) if "value_specs" in changed else changed)

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        """Neutron names a quota after the thing. One that it does not have limits nothing."""
        return [QuotaUse(self.service, self.singular)]

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        return blockers.reached_quotas(ctx, error, values.get("tenant_id"))

    def _lacks_extension(self, ctx: Context, error: Unreachable) -> bool:
        """True if Neutron served no such path, and does not list this type's extension."""
        if error.kind != NO_SUCH_ROUTE or not self.extension:
            return False
        return all(row["alias"] != self.extension for row in ctx.cloud.rows(self.service, "/extensions", "extensions"))

    def _specs_to_send(self, ctx: Context, thing: Thing, wanted: Values) -> Values:
        """Return only the specs that differ, because many fields may be sent in a create but never again."""
        row, old = self.get(ctx, thing), _specs(thing.values)
        emptied = {"description": ""} if "description" in old else {}
        return emptied | {
            key: value
            for key, value in wanted.items()
            if key in emptied or key not in old or old[key] != value or _spec_seen(row, key, value) != value
        }


def _specs(values: Values) -> dict[str, Any]:
    specs = values.get("value_specs")
    return specs if isinstance(specs, dict) else {}


def _spec_differs(row: Values, key: str, old: Any, wanted: Any) -> bool:
    """True if Neutron does not have the wanted value. It fills in lists and maps, so for those the old one counts."""
    if isinstance(wanted, dict | list) and wanted == old:
        return False
    return str(row.get(key, old)).lower() != str(wanted).lower()


def _spec_seen(row: Values, key: str, recorded: Any) -> Any:
    """Return a spec as Neutron has it. It converts scalars and fills in lists and maps, which is not drift."""
    if key not in row or recorded is None or isinstance(recorded, dict | list):
        return recorded
    held = marks.unmarked(row[key]) if key == "description" else row[key]
    return recorded if str(held).lower() == str(recorded).lower() else held
