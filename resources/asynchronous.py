"""A base for REST objects whose service accepts a request at once, and carries it out later."""

from dataclasses import replace
from typing import Any, ClassVar

from resources.contract import Context, Done, Failure, Health, NotFound, NotYet, Observation, Thing
from resources.rest import RestObject
from resources.values import Values


class AsynchronousObject(RestObject):
    status_field: ClassVar[str] = "status"

    def busy(self, row: Values) -> bool:
        return bool(row[self.status_field].startswith("PENDING"))

    def problem(self, row: Values) -> str:
        return f"the {self.service} service gives it the status ERROR" if row[self.status_field] == "ERROR" else ""

    def deleting(self, row: Values) -> bool:
        """True if the service has accepted its delete, after which it can never be used again."""
        return False

    def observe_row(self, ctx: Context, thing: Thing, row: Values) -> Observation:
        seen = super().observe_row(ctx, thing, row)
        going = self.deleting(row)
        return replace(seen, health=Health.BROKEN, problem="it is being deleted", complete=False) if going else seen

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        """Return only the updatable properties: the others cannot drift, however the service spells them."""
        return {name: value for name, value in super().seen(row, recorded).items() if self.properties[name].updatable}

    def listed(self, ctx: Context, values: Values, **filters: str) -> list[dict[str, Any]]:
        """Return the collection's rows, oldest first; none if the service says that their parent is gone."""
        try:
            rows = ctx.cloud.rows(self.service, self.url(values), self.plural, filters)
        except NotFound:
            return []
        return sorted(rows, key=lambda row: row["created_at"])

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Ask for the delete, then poll. It ends when the service answers 404, which is raised as `NotFound`."""
        if not ctx.progress.get("deleting"):
            self.begin_delete(ctx, thing)
        elif problem := self.problem(self.get(ctx, thing)):
            raise Failure(f"it could not be deleted: {problem}")
        return NotYet("the cloud is deleting it", progress={"deleting": True})

    def begin_delete(self, ctx: Context, thing: Thing) -> None:
        super().delete(ctx, thing)
