"""What Keystone's objects share."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

from resources import marks
from resources.contract import Change, Claim, CloudError, Context, Done, Effect, Impact, NotYet, Observation, Thing
from resources.keystone.lockout import refuse_lockout
from resources.memberships import Membership, noting
from resources.rest import RestObject, held_by_blockers
from resources.schema import Attribute, Boolean, Reference, Text
from resources.values import Values, has_unknown

DESCRIPTION = Text(doc="What it is for.", default="", updatable=True)
# A replacement would lose what a project holds, a user's credentials or a group's members. Heat never makes one.
DOMAIN = Reference("domain", doc="Its domain. Keystone cannot move it to another.", default="default", immutable=True)
ENABLED = Boolean(doc="Whether it can be used.", default=True, updatable=True)
IN_A_DOMAIN = {
    "name": Attribute("Its name."),
    "domain_id": Attribute("The id of its domain."),
    "enabled": Attribute("Whether it can be used.", heat_type="boolean"),
}


def name_of(longest: int = 255) -> Text:
    return Text(doc="Its name. By default one is made up.", updatable=True, max_length=longest)


def rows(ctx: Context, plural: str, **filters: str) -> list[dict[str, Any]]:
    return ctx.cloud.rows("identity", f"/{plural}", plural, filters)


class KeystoneObject(RestObject):
    service = "identity"
    admin_only = True
    update_method = "PATCH"
    unique_name: ClassVar[bool] = True  # in its domain, if it has one
    memberships: ClassVar[tuple[Membership, ...]] = ()
    when_disabled: ClassVar[str] = ""  # what that interrupts, as a clause

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.singular, cls.plural, cls.path = cls.kind, f"{cls.kind}s", f"/{cls.kind}s"
        cls.unsent = frozenset(membership.name for membership in cls.memberships)

    def translate(self, given: Values) -> Values:
        return {name: value for name, value in given.items() if name not in ("name", "id") or value != ""}

    def claims(self, values: Values) -> Iterable[Claim]:
        name, domain = values.get("name"), values.get("domain", "")
        if self.unique_name and name and not has_unknown([name, domain]):
            yield Claim(f"{self.kind} name", f"{name}{{{domain}}}" if domain else name, "name")

    def find(self, ctx: Context, values: Values) -> list[str]:
        """Keystone cannot filter by description, and a domain may have many thousands of users."""
        body = self.create_body(ctx, values)
        found = rows(ctx, self.plural, **{name: body[name] for name in body.keys() & {"name", "domain_id"}})
        return [row["id"] for row in found if marks.carries(row.get("description"), ctx.token)]

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        """Keystone leaves out some fields that have no value."""
        unset = dict.fromkeys(("description", "email", "default_project_id", "name"))
        return super().seen({**unset, "enabled": True, **row}, recorded)

    def exposed(self, ctx: Context, row: Values) -> dict[str, Any]:
        """The answer to an update repeats some fields under `extra`."""
        return super().exposed(ctx, {name: value for name, value in row.items() if name != "extra"})

    def unfinished(self, ctx: Context, values: Values) -> bool:
        return super().unfinished(ctx, values) or any(values.get(name) for name in self.unsent)

    def finish(self, ctx: Context, thing: Thing) -> None:
        super().finish(ctx, thing)
        for membership in self.memberships:
            membership.reach(ctx, thing.physical_id, thing, thing.values)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        seen = super().observe(ctx, thing)
        for membership in self.memberships:
            seen = replace(seen, values={**seen.values, **membership.seen(ctx, thing.physical_id, thing)})
        return seen

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if answer := noting(thing, change, self.unsent):
            return answer
        updated = super().update(ctx, thing, change)
        for membership in self.memberships:
            if membership.name in change.names or membership.name in thing.data:
                membership.reach(ctx, thing.physical_id, thing, change.values)
        return replace(updated, data={})

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        for membership in self.memberships:
            yield from membership.effects(thing, change)
        disabling = "enabled" in change.names and change.values["enabled"] is not True
        if self.when_disabled and disabling and self.get(ctx, thing).get("enabled"):
            if change.values["enabled"] is False:
                refuse_lockout(ctx, self.kind, thing.physical_id, "disable")
            yield Effect(Impact.INTERRUPTS, self.when_disabled)

    def send_delete(self, ctx: Context, thing: Thing, params: Values | None = None) -> None:
        try:
            super().send_delete(ctx, thing, params)
        except CloudError as error:
            raise held_by_blockers(self, ctx, thing, error) from None
