"""Who may mount a share."""

from resources.contract import Context, Failure, NotYet
from resources.manila.base import MICROVERSION, SERVICE, rows
from resources.nova import api
from resources.schema import ListOf, Map, Text
from resources.values import Values

_RULE = {
    "access_type": Text(doc="What `access_to` is.", required=True, allowed=("ip", "user", "cert", "cephx")),
    "access_to": Text(doc="An address, a range, or a name.", required=True),
    "access_level": Text(doc="Whether to write too, or only to read.", default="rw", allowed=("ro", "rw")),
}
RULES = ListOf(Map(_RULE), doc="Who may mount it. If given, any other rule is removed.", updatable=True, ordered=False)


def held(ctx: Context, share: str) -> list[Values]:
    return list(rows(ctx, "/share-access-rules", "access_list", share_id=share))


def as_written(rule: Values) -> dict[str, str]:
    return {name: rule[name] for name in _RULE}


def in_force(ctx: Context, share: str) -> list[Values]:
    return [as_written(rule) for rule in held(ctx, share) if rule["state"] != "error"]


def seen(ctx: Context, share: str) -> list[Values]:
    """Return every rule. One that the driver refused says so, and thereby differs from any that is wanted."""
    return [as_written(rule) | ({"state": "error"} if rule["state"] == "error" else {}) for rule in held(ctx, share)]


def reach(ctx: Context, share: str, wanted: list[Values]) -> NotYet | None:
    """Take the next step toward exactly these rules. None once they are all active.

    An address can have only one rule, so a change of level takes the old one away first. Other rules go last.
    """
    rules, asked = held(ctx, share), ctx.progress.get("allowed", [])
    if any(rule["state"] not in ("active", "error") for rule in rules):
        return api.waiting(ctx, "Manila is applying the access rules")
    if refused := [rule for rule in rules if rule["state"] == "error" and rule["id"] in asked]:
        raise Failure(f"The share's driver refused the access rule for {refused[0]['access_to']}.")
    good = [as_written(rule) for rule in rules if rule["state"] == "active"]
    stale = [rule for rule in rules if rule["state"] == "error" or as_written(rule) not in wanted]
    missing = [rule for rule in wanted if rule not in good]
    in_the_way = [rule for rule in stale if any(_same_client(rule, other) for other in missing)]
    if missing and not in_the_way:
        made = [_act(ctx, share, "allow_access", rule)["access"]["id"] for rule in missing]
        return api.waiting(ctx, "Manila is applying the access rules", allowed=[*asked, *made])
    for rule in in_the_way or stale:
        if rule["id"] in ctx.progress.get("denied", []):
            raise Failure(f"The share's driver could not remove the access rule for {rule['access_to']}.")
        _act(ctx, share, "deny_access", {"access_id": rule["id"]})
    denied = [rule["id"] for rule in in_the_way or stale]
    return api.waiting(ctx, "Manila is removing access rules", denied=denied) if denied else None


def _same_client(one: Values, other: Values) -> bool:
    return len({(rule["access_type"], rule["access_to"].removesuffix("/32")) for rule in (one, other)}) == 1


def _act(ctx: Context, share: str, action: str, body: Values) -> Values:
    url = api.path("shares", share, "action")
    answer: Values = ctx.cloud.call(SERVICE, "POST", url, {action: body}, microversion=MICROVERSION)
    return answer
