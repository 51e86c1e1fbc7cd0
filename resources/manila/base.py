"""What Manila's objects share."""

from typing import Any

from resources import marks
from resources.contract import CloudError, Context, Thing
from resources.rest import RestObject, held_by_blockers
from resources.schema import Text
from resources.values import Values

SERVICE = "shared-file-system"
MICROVERSION = "2.45"  # access rules have their own collection, and a share network still has one subnet
NAME = Text(doc="Its name.", updatable=True, max_length=255)
DESCRIPTION = Text(doc="What it is for.", updatable=True, max_length=255)


def rows(ctx: Context, path: str, key: str, **filters: str) -> list[dict[str, Any]]:
    return ctx.cloud.rows(SERVICE, path, key, filters, microversion=MICROVERSION)


class ManilaObject(RestObject):
    service = SERVICE
    microversion = MICROVERSION

    def call(self, ctx: Context, method: str, thing: Thing, *segments: str, body: Values | None = None) -> Any:
        url = self.url(thing.values, thing.physical_id, *segments)
        return ctx.cloud.call(SERVICE, method, url, body, microversion=MICROVERSION)

    def candidates(self, ctx: Context, values: Values) -> list[dict[str, Any]]:
        """Return rows among which is any that was made from these values. Only `detail` has descriptions."""
        return rows(ctx, f"{self.path}/detail", self.plural, name=values.get("name", ctx.name))

    def find(self, ctx: Context, values: Values) -> list[str]:
        ours = [row for row in self.candidates(ctx, values) if marks.carries(row.get("description"), ctx.token)]
        return [row["id"] for row in sorted(ours, key=lambda row: row.get("created_at") or "")]

    def send_delete(self, ctx: Context, thing: Thing, params: Values | None = None) -> None:
        try:
            super().send_delete(ctx, thing, params)
        except CloudError as error:
            raise held_by_blockers(self, ctx, thing, error) from None
