"""The base of objects that have no room for a token, but that Neutron never lets exist twice."""

from dataclasses import replace
from typing import ClassVar

from resources.contract import Context, Done, Failure, NotFound, NotYet, Thing
from resources.neutron.base import NeutronObject
from resources.values import Values

_PENDING = "pending-"


class UniqueObject(NeutronObject):
    """`create` only sees that there is none yet, and answers a provisional id. `settle` makes the object.

    Once that id is committed, an object with the same `identity` can only be ours, so a lost reply does no harm.
    One that is there beforehand is taken over if it is exactly as wanted, so each type's claim has `enforced=False`.
    """

    described = False
    identity: ClassVar[tuple[str, ...]] = ()  # the fields in which no two of the collection agree
    filtered: ClassVar[bool] = False  # the collection is large, and can be filtered by those fields

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        if row := self.existing(ctx, values):
            if not self._is_as_wanted(ctx, row, values):
                noun = self.singular.replace("_", " ")
                raise Failure(f"The cloud already has such a {noun}, with other settings: {row['id']}.")
            return self.outcome(ctx, row)
        return NotYet("creating", seconds=0, physical_id=f"{_PENDING}{ctx.token}")

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        values = thing.values
        return self.outcome(ctx, self.existing(ctx, values) or self.post(ctx, values, self.create_body(ctx, values)))

    def twin(self, ctx: Context, values: Values) -> Values | None:
        row = self.existing(ctx, values)
        return row if row and self._is_as_wanted(ctx, row, values) else None

    def get(self, ctx: Context, thing: Thing) -> Values:
        return super().get(ctx, self._real(ctx, thing))

    def put(self, ctx: Context, thing: Thing, body: Values) -> Values:
        return super().put(ctx, self._real(ctx, thing), body)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return super().delete(ctx, self._real(ctx, thing))

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        """A row that names no project belongs to that of its parent, whatever was written."""
        unowned = name == "tenant_id" and not row.keys() & {"project_id", "tenant_id"}
        return unowned or super().satisfies(ctx, row, name, values)

    def _is_as_wanted(self, ctx: Context, row: Values, values: Values) -> bool:
        return all(row.get(field, value) == value for field, value in self.create_body(ctx, values).items())

    def _real(self, ctx: Context, thing: Thing) -> Thing:
        if not thing.physical_id.startswith(_PENDING):
            return thing
        if row := self.existing(ctx, thing.values):
            return replace(thing, physical_id=row["id"])
        raise NotFound(f"The {self.singular.replace('_', ' ')} was never made.", status=404)

    def existing(self, ctx: Context, values: Values) -> Values | None:
        """Return the row that has the same `identity` as these values, if there is one."""
        body = self.create_body(ctx, values)
        wanted = {field: body[field] for field in self.identity}
        with self.needing_extension(ctx):
            rows = ctx.cloud.rows(self.service, self.url(values), self.plural, wanted if self.filtered else None)
        return next((row for row in rows if wanted.items() <= row.items()), None)
