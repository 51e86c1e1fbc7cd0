"""What zones and record sets have in common."""

from dataclasses import replace
from typing import Any

from resources import marks
from resources.asynchronous import AsynchronousObject
from resources.contract import Context, Health, Observation, Thing
from resources.schema import Integer, Text
from resources.values import Values

LONGEST_DESCRIPTION = 160
DESCRIPTION = Text(doc="What it is for.", max_length=LONGEST_DESCRIPTION, updatable=True)

_NOT_PUBLISHED = (
    "Designate gives it the status ERROR, as its name servers have not confirmed the last change. "
    "Designate keeps trying by itself, so try again later."
)


def time_to_live(doc: str) -> Integer:
    return Integer(doc=doc, minimum=1, maximum=2**31 - 1, updatable=True)


class DesignateObject(AsynchronousObject):
    """A description that leaves no room for the token is cut at first, and set in full once the id is safe."""

    service = "dns"

    def building(self, row: Values) -> bool:
        return self.busy(row) and row["action"] == "CREATE"

    def deleting(self, row: Values) -> bool:
        return bool(row["action"] == "DELETE")

    def problem(self, row: Values) -> str:
        return _NOT_PUBLISHED if row["status"] == "ERROR" else ""

    def observe_row(self, ctx: Context, thing: Thing, row: Values) -> Observation:
        """Take ERROR for unknown and not for broken: it is about the name servers, so a new one is no cure."""
        seen = super().observe_row(ctx, thing, row)
        passing = self.problem(row) and not self.deleting(row)
        return replace(seen, health=Health.UNKNOWN, complete=True) if passing else seen

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        return super().create_body(ctx, {**values, "description": values.get("description", "")[: _room(ctx)]})

    def unfinished(self, ctx: Context, values: Values) -> bool:
        return len(values.get("description", "")) > _room(ctx)

    def finish(self, ctx: Context, thing: Thing) -> None:
        if self.unfinished(ctx, thing.values):
            self.put(ctx, thing, {"description": thing.values["description"]})

    def find(self, ctx: Context, values: Values) -> list[str]:
        """Filter by the token alone, because Designate reads some characters of the user's text as operators."""
        rows = self.listed(ctx, values, description=f"*{ctx.token}*")
        return [row["id"] for row in rows if marks.carries(row["description"], ctx.token)]


def _room(ctx: Context) -> int:
    return LONGEST_DESCRIPTION - len(marks.marked("", ctx.token)) - 1
