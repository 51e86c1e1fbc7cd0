"""Keeps an operation from taking away the rights on which it runs. Nobody could undo that with the same credential."""

from resources.contract import Context, Failure
from resources.neutron.api import path
from resources.values import Values


def refuse_lockout(ctx: Context, kind: str, physical_id: str, verb: str) -> None:
    """Raise `Failure` if the caller signs in with this user, project or domain, or if it is the role `admin`."""
    if _is_needed(ctx, kind, physical_id):
        raise Failure(f"Anneal itself works with this {kind}, so it does not {verb} it. {_WAY_OUT}")


def refuse_revoking(ctx: Context, user: str, grant: Values) -> None:
    """Raise `Failure` if the grant is the one that makes the caller an admin."""
    if (user, grant.get("project")) == (ctx.cloud.user, ctx.cloud.tenant) and _is_needed(ctx, "role", grant["role"]):
        raise Failure(f"Anneal itself works with this user's admin role, so it does not revoke it. {_WAY_OUT}")


def _is_needed(ctx: Context, kind: str, physical_id: str) -> bool:
    own = {"user": ctx.cloud.user, "project": ctx.cloud.tenant}
    if kind == "domain":
        return any(_get(ctx, *each)["domain_id"] == physical_id for each in own.items())
    if kind == "role":
        role = _get(ctx, kind, physical_id)
        return role["name"].lower() == "admin" and not role.get("domain_id")
    return own.get(kind) == physical_id


def _get(ctx: Context, kind: str, physical_id: str) -> Values:
    row: Values = ctx.cloud.call("identity", "GET", path(f"{kind}s", physical_id))[kind]
    return row


_WAY_OUT = "Keep it as it is, or let go of it with deletion_policy Retain."
