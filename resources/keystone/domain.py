"""OS::Keystone::Domain."""

from collections.abc import Iterable

from resources.contract import Blocker, Context, Done, Effect, Impact, InUse, NotYet, Thing
from resources.keystone.base import ENABLED, KeystoneObject, name_of, rows
from resources.keystone.project import stranded
from resources.rest import going_along
from resources.schema import Text

_HELD = ("project", "user", "group", "role")


class Domain(KeystoneObject):
    """A namespace for projects, users and groups. For admins.

    An enabled one is deleted only if it is empty. The delete of a disabled one takes along all that is in it.
    """

    type_name = "OS::Keystone::Domain"
    kind = "domain"
    properties = {"name": name_of(64), "description": Text(doc="What it is for.", updatable=True), "enabled": ENABLED}
    when_disabled = "its users cannot sign in, and its projects cannot be used"

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if held := self.blockers(ctx, thing):
            raise InUse(f"It still has the {held[0].kind} {held[0].name}. Empty it, or disable it to delete all in it.")
        self.put(ctx, thing, {"enabled": False})  # Keystone deletes no other
        return super().delete(ctx, thing)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        for kind in () if self.get(ctx, thing)["enabled"] else _HELD:
            found = rows(ctx, f"{kind}s", domain_id=thing.physical_id)
            yield from going_along(kind, found)
            for row in found if kind == "project" else ():
                yield Effect(Impact.LOSES_DATA, f"what is in the project {row['name']} is lost", row["id"], kind)
                yield from stranded(ctx, row["id"])

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        kinds = _HELD if self.get(ctx, thing)["enabled"] else ()
        found = ((kind, row) for kind in kinds for row in rows(ctx, f"{kind}s", domain_id=thing.physical_id))
        return [Blocker(kind, row["id"], row["name"], relation="is in this domain") for kind, row in found]
