"""The base of types whose API has no room for a token."""

from resources.contract import Context, Done, NotYet, ResourceType, Thing
from resources.nova import api
from resources.rest import SHOW
from resources.values import Values


class Unmarked(ResourceType):
    """Before it makes anything, it notes in the store which things look like its own, so that `find` can tell."""

    tidies_without_id = True
    found_by_name = True
    attributes = {"show": SHOW}

    def namesakes(self, ctx: Context, values: Values) -> list[str]:
        """The ids of everything that could have been made from these values."""
        raise NotImplementedError

    def make(self, ctx: Context, values: Values) -> str:
        raise NotImplementedError

    def remove(self, ctx: Context, thing: Thing) -> None:
        raise NotImplementedError

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        ctx.store.post(ctx.token, {"strangers": self.namesakes(ctx, values)})
        return NotYet("finishing", seconds=0, physical_id=self.make(ctx, values))

    def find(self, ctx: Context, values: Values) -> list[str]:
        noted = [note["strangers"] for note in ctx.store.messages(ctx.token) if "strangers" in note]
        return [found for found in self.namesakes(ctx, values) if found not in noted[-1]] if noted else []

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if thing.physical_id:
            with api.refusing(404):
                self.remove(ctx, thing)
        ctx.store.empty(ctx.token)
        return Done()
