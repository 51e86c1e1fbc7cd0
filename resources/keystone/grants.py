"""OS::Keystone::Role, and the roles that users and groups have on projects and domains."""

from collections.abc import Iterable, Iterator

from resources.contract import ITSELF, Change, Claim, Context, Done, Effect, Impact, Thing
from resources.keystone.base import KeystoneObject, name_of, rows
from resources.keystone.lockout import refuse_lockout, refuse_revoking
from resources.memberships import Assignment, Membership, ceding, claimed
from resources.neutron.api import path
from resources.schema import Flaw, ListOf, Map, Reference
from resources.values import Values, has_unknown

_GRANT = {
    "role": Reference("role", doc="The role.", required=True),
    "project": Reference("project", doc="The project on which it is given."),
    "domain": Reference("domain", doc="The domain on which it is given, if not on a project."),
}
ROLES = ListOf(Map(_GRANT), doc="Roles to give. Those that others give are left alone.", updatable=True, ordered=False)


def check_roles(written: Values) -> Iterator[Flaw]:
    for place, grant in enumerate(written["roles"] if isinstance(written.get("roles"), list) else ()):
        if isinstance(grant, dict) and ("project" in grant) == ("domain" in grant) and not has_unknown(grant):
            yield Flaw(("roles", place), "needs either a project or a domain")


def claim_grants(grants: object, holder: str) -> Iterator[Claim]:
    """Keystone keeps a grant once, however many made it, so the first to give it up would revoke it for all."""
    for grant in grants if isinstance(grants, list) else ():
        if not has_unknown([grant, holder]):
            key = f"{grant['role']} of {holder} on {grant.get('project') or grant.get('domain')}"
            yield Claim("role", key, "roles", releasable=True, enforced=False)


def cede_grant(thing: Thing, holder: str, claim: Claim) -> Done:
    return ceding(thing, "roles", [each for each in claimed(thing, "roles") if claim in claim_grants([each], holder)])


def roles_of(holder: str) -> Membership:
    """Return the property `roles` of a "user" or a "group"."""

    def held(ctx: Context, owner: str) -> list[Values]:
        if not (found := rows(ctx, "role_assignments", **{f"{holder}.id": owner})):
            ctx.cloud.call("identity", "GET", path(f"{holder}s", owner))  # one that is gone has none either
        direct = (row for row in found if row["scope"].keys() <= {"project", "domain"})  # not inherited, nor the system
        return [{"role": row["role"]["id"]} | {on: it["id"] for on, it in row["scope"].items()} for row in direct]

    def url(owner: str, grant: Values) -> str:
        on = "project" if "project" in grant else "domain"
        return path(f"{on}s", grant[on], f"{holder}s", owner, "roles", grant["role"])

    def revoke(ctx: Context, owner: str, grant: Values) -> None:
        refuse_revoking(ctx, owner, grant)
        ctx.cloud.call("identity", "DELETE", url(owner, grant))

    return Membership(
        "roles",
        held,
        lambda ctx, owner, grant: ctx.cloud.call("identity", "PUT", url(owner, grant)),
        revoke,
        f"the {holder} loses a role",
    )


def revoked_with(ctx: Context, field: str, physical_id: str) -> list[Effect]:
    """Return the effect of a delete on the grants that name the thing in this field, whoever made them."""
    count = len(rows(ctx, "role_assignments", **{field: physical_id}))
    return [Effect(Impact.INTERRUPTS, "every role assignment that names it is removed with it")] if count else []


class Role(KeystoneObject):
    """A role that users and groups can be given. For admins."""

    type_name = "OS::Keystone::Role"
    kind = "role"
    goes_with = ("domain",)
    properties = {"name": name_of(), "domain": Reference("domain", doc="The only domain in which it can be given.")}
    renamed = {"domain": "domain_id"}

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        if "name" in change.names and change.values.get("name") != self.get(ctx, thing)["name"]:
            refuse_lockout(ctx, self.kind, thing.physical_id, "rename")
        return ()

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        refuse_lockout(ctx, self.kind, thing.physical_id, "delete")
        return revoked_with(ctx, "role.id", thing.physical_id)


class RoleAssignment(Assignment):
    service = "identity"
    admin_only = True
    kind = "role assignment"

    def check(self, written: Values) -> Iterator[Flaw]:
        return check_roles(written)

    def claims(self, values: Values) -> Iterable[Claim]:
        return claim_grants(values.get("roles"), values[self.owner])

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done:
        return cede_grant(thing, thing.values[self.owner], claim)


class RoleHolder(KeystoneObject):
    """A user or a group, which has `roles` of its own beside those that assignments give it."""

    def check(self, written: Values) -> Iterator[Flaw]:
        return check_roles(written)

    def claims(self, values: Values) -> Iterable[Claim]:
        return [*super().claims(values), *claim_grants(values.get("roles"), ITSELF)]

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done:
        return cede_grant(thing, thing.physical_id, claim)


class UserRoleAssignment(RoleAssignment):
    """Gives roles to a user. For admins."""

    type_name = "OS::Keystone::UserRoleAssignment"
    owner, goes_with, membership = "user", ("user",), roles_of("user")
    properties = {"user": Reference("user", doc="The user.", required=True), "roles": ROLES}


class GroupRoleAssignment(RoleAssignment):
    """Gives roles to a group. For admins."""

    type_name = "OS::Keystone::GroupRoleAssignment"
    owner, goes_with, membership = "group", ("group",), roles_of("group")
    properties = {"group": Reference("group", doc="The group.", required=True), "roles": ROLES}
