"""The base of types that only join other things, and so have nowhere to carry a token."""

import re
from typing import ClassVar

from resources.contract import Context, Done, Failure, Health, NotFound, NotYet, Observation, ResourceType, Thing
from resources.rest import SHOW, about_something_else
from resources.values import Values


class Link(ResourceType):
    """`create` changes nothing: it answers the id, which is committed before `settle` makes the link.

    So there is never anything to find, and a link that somebody else made is never taken for ours.
    """

    service = "network"
    attributes = {"show": SHOW}
    id_form: ClassVar[str]  # a pattern for physical ids, with a group for each property that they hold

    def identify(self, ctx: Context, values: Values) -> str:
        raise NotImplementedError

    def taken(self, ctx: Context, values: Values) -> str:
        """Why the link cannot be ours, if it is there already."""
        return ""

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        """What the cloud says about the link, or None if it is not there."""
        raise NotImplementedError

    def join(self, ctx: Context, values: Values) -> Done:
        """Makes the link. May run twice."""
        raise NotImplementedError

    def seen(self, row: Values, recorded: Values) -> Values:
        return {}

    def ends(self, thing: Thing) -> Values:
        """What the id says is joined. Something that was adopted or relinked may have no other values."""
        if not (parts := re.fullmatch(self.id_form, thing.physical_id)):
            raise Failure(f'"{thing.physical_id}" is not the id of an {self.type_name}.')
        return {name: value for name, value in parts.groupdict().items() if value}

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
