"""OS::Keystone::User and OS::Keystone::Group."""

from collections.abc import Iterable

from resources.contract import Change, Context, Effect, Impact, Thing
from resources.keystone.base import DESCRIPTION, DOMAIN, ENABLED, IN_A_DOMAIN, name_of
from resources.keystone.grants import ROLES, RoleHolder, revoked_with, roles_of
from resources.keystone.lockout import refuse_lockout
from resources.memberships import Membership
from resources.neutron.api import path
from resources.schema import Attribute, ListOf, Reference, Text

_GROUPS = Membership(
    "groups",
    lambda ctx, user: [row["id"] for row in ctx.cloud.rows("identity", path("users", user, "groups"), "groups")],
    lambda ctx, user, group: ctx.cloud.call("identity", "PUT", path("groups", group, "users", user)),
    lambda ctx, user, group: ctx.cloud.call("identity", "DELETE", path("groups", group, "users", user)),
    "the user leaves a group",
)


class User(RoleHolder):
    """Somebody who can sign in. For admins."""

    type_name = "OS::Keystone::User"
    kind = "user"
    goes_with = ("domain",)
    properties = {
        "name": name_of(),
        "domain": DOMAIN,
        "description": DESCRIPTION,
        "enabled": ENABLED,
        "email": Text(doc="An e-mail address.", updatable=True),
        "password": Text(doc="The password. Once it is left out, the last one stays.", updatable=True, secret=True),
        "default_project": Reference("project", doc="The project of a sign-in that names none.", updatable=True),
        "groups": ListOf(Reference("group"), doc="Groups to join.", updatable=True, ordered=False),
        "roles": ROLES,
    }
    attributes = {
        **IN_A_DOMAIN,
        "default_project_id": Attribute("The id of the default project."),
        "password_expires_at": Attribute("When the password expires, if it does.", volatile=True),
    }
    renamed = {"domain": "domain_id", "default_project": "default_project_id"}
    sticky = frozenset({"password"})
    memberships = (_GROUPS, roles_of("user"))
    when_disabled = "the user is signed out, and cannot sign in"

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        yield from super().update_effects(ctx, thing, change)
        if change.values.get("password") not in (None, thing.values.get("password")):
            yield Effect(Impact.INTERRUPTS, "the user is signed out, and the old password stops working")

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        refuse_lockout(ctx, self.kind, thing.physical_id, "delete")
        return [
            Effect(Impact.INTERRUPTS, "whatever runs on the user's tokens, trusts or application credentials stops")
        ]


class Group(RoleHolder):
    """A set of users who share roles. For admins."""

    type_name = "OS::Keystone::Group"
    kind = "group"
    goes_with = ("domain",)
    properties = {"name": name_of(64), "domain": DOMAIN, "description": DESCRIPTION, "roles": ROLES}
    renamed = {"domain": "domain_id"}
    memberships = (roles_of("group"),)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return revoked_with(ctx, "group.id", thing.physical_id)
