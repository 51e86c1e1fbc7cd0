"""The base of types that only join other things, and so have nowhere to carry a token."""

import re
from collections.abc import Iterable
from typing import ClassVar

from resources.contract import (
    Context,
    Done,
    Effect,
    Failure,
    Health,
    NotFound,
    NotYet,
    Observation,
    ResourceType,
    Thing,
)
from resources.rest import SHOW, about_something_else, taking_over
from resources.values import Values, has_unknown


class Link(ResourceType):
    """`create` changes nothing: it answers the id, which is committed before `settle` makes the link.

    So there is never anything to find. A link that is there already, exactly as wanted, is taken over. Its claim has
    `enforced=False`, so the engine refuses beforehand if it is another resource's.
    """

    service = "network"
    attributes = {"show": SHOW}
    id_form: ClassVar[str]  # a pattern for physical ids, with a group for each property that they hold

    def identify(self, ctx: Context, values: Values) -> str:
        raise NotImplementedError

    def taken(self, ctx: Context, values: Values) -> str:
        """Return why what is there already cannot be taken over, or nothing."""
        return ""

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        """Return what the cloud says about the link, or None if it is not there."""
        raise NotImplementedError

    def join(self, ctx: Context, values: Values) -> Done:
        """Make the link. May run twice."""
        raise NotImplementedError

    def seen(self, row: Values, recorded: Values) -> Values:
        return {}

    def ends(self, thing: Thing) -> Values:
        """Return the properties that the id holds. Something that was adopted or relinked may have no other values."""
        if not (parts := re.fullmatch(self.id_form, thing.physical_id)):
            raise Failure(f'"{thing.physical_id}" is not the id of an {self.type_name}.')
        return {name: value for name, value in parts.groupdict().items() if value}

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        if has_unknown(values):
            return []
        link = Thing(self.identify(ctx, values), values)
        return [taking_over(self.kind, link.physical_id)] if self.look(ctx, link) else []

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        if reason := self.taken(ctx, values):
            raise Failure(reason)
        return NotYet("joining", seconds=0, physical_id=self.identify(ctx, values))

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        try:
            return self.join(ctx, thing.values)
        except NotFound as error:
            raise about_something_else(error) from None

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        row = self.look(ctx, thing)
        if row is None:
            raise NotFound(f"The cloud no longer has {thing.physical_id}.", status=404)
        return Observation(Health.HEALTHY, "", self.seen(row, thing.values), {"show": row}, complete=True)
