from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from resources.contract import Blocker, Change, Claim, Context, Done, Effect, Failure, Impact, NotFound, NotYet, Thing
from resources.neutron.properties import known
from resources.octavia import base
from resources.rest import about_something_else
from resources.schema import Attribute, Boolean, Flaw, Formatted, Map, Reference, Text
from resources.values import Values

ALGORITHMS = ("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT")
PERSISTENCE = {
    "type": Text(doc="What a client is known by.", required=True, allowed=("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE")),
    "cookie_name": Formatted(doc="The application's cookie, for APP_COOKIE."),
}


class Pool(base.OctaviaObject):
    """The servers among which a load balancer shares out traffic."""

    type_name = "OS::Octavia::Pool"
    kind = singular = "pool"
    path, plural = "/lbaas/pools", "pools"
    properties = {
        "listener": Reference("listener", doc="The listener whose default pool it is."),
        "loadbalancer": Reference("loadbalancer", doc="Its load balancer, where it has no listener."),
        "protocol": Text(doc="What its members speak.", required=True, allowed=base.PROTOCOLS),
        "lb_algorithm": Text(doc="How a member is chosen.", required=True, allowed=ALGORITHMS, updatable=True),
        "session_persistence": Map(PERSISTENCE, doc="Keeps each client with one member.", updatable=True),
        "tls_enabled": Boolean(doc="Whether members are reached over TLS.", default=False, updatable=True),
        "name": base.NAME,
        "description": base.DESCRIPTION,
        "admin_state_up": base.ADMIN_STATE_UP,
    }
    attributes = {
        "healthmonitor_id": Attribute("The id of its health monitor.", volatile=True),
        "listeners": Attribute("The listeners that use it, each as a map with an id.", heat_type="list", volatile=True),
        "members": Attribute("Its members, each as a map with an id.", heat_type="list", volatile=True),
    }
    renamed = {"listener": "listener_id", "loadbalancer": "loadbalancer_id"}
    resets = {"session_persistence": None}
    chosen = frozenset({"loadbalancer"})  # it is then that of its listener
    goes_with = ("loadbalancer",)
    acts_on = ("listener", "loadbalancer")
    interrupting = {
        **base.OctaviaObject.interrupting,
        "tls_enabled": "members fail until they speak TLS, or stop doing so, to match",
        "session_persistence": "clients may be sent to other members than before",
    }

    def check(self, written: Values) -> Iterable[Flaw]:
        if not {"listener", "loadbalancer"} & written.keys():
            yield Flaw(("listener",), 'is required where there is no "loadbalancer"')
        persistence = written.get("session_persistence")
        if isinstance(persistence, dict) and known(kind := persistence.get("type")):
            where = ("session_persistence", "cookie_name")
            if kind == "APP_COOKIE" and "cookie_name" not in persistence:
                yield Flaw(where, "is required where the type is APP_COOKIE")
            if kind != "APP_COOKIE" and known(persistence.get("cookie_name")):
                yield Flaw(where, "goes only with the type APP_COOKIE")

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        persistence = {name: value for name in PERSISTENCE if (value := (row["session_persistence"] or {}).get(name))}
        return super().seen({**row, "session_persistence": persistence}, recorded)

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("listener")):
            yield Claim("default pool of listener", values["listener"], "listener", releasable=True, enforced=False)

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "listener" and name in values:
            return bool(base.fetch(ctx, "listener", values[name])["default_pool_id"] == row["id"])
        return super().satisfies(ctx, row, name, values)

    def disturbs(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "session_persistence":
            return self.seen(row, {name: None})[name] not in ({}, values.get(name))
        return super().disturbs(ctx, row, name, values)

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        effects = list(super().update_effects(ctx, thing, change))
        if "listener" in change.names and known(listener := change.values.get("listener")):
            held = base.fetch(ctx, "listener", str(listener))["default_pool_id"]
            if held not in (None, thing.physical_id):
                effects.append(Effect(Impact.REACHES, f"it takes its listener from the pool {held}", held, self.kind))
        return effects

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        with suppress(NotFound):
            if base.fetch(ctx, "listener", claim.key)["default_pool_id"] == thing.physical_id:
                return _set_default(ctx, claim.key, None)
        return Done()

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        """Leave out a listener that is unchanged but was released: it is taken back in place."""
        same = thing.values.get("listener") == change.values.get("listener")
        return [name for name in super().forces_replacement(thing, change) if not (name == "listener" and same)]

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if "listener" in change.names and (listener := change.values.get("listener")):
            try:
                if base.fetch(ctx, "listener", listener)["default_pool_id"] != thing.physical_id:
                    return _set_default(ctx, listener, thing.physical_id)
            except NotFound as error:
                self.get(ctx, thing)
                raise about_something_else(error) from None
        return super().update(ctx, thing, change)

    def users(self, ctx: Context, thing: Thing) -> list[Blocker]:
        policies = ctx.cloud.rows(
            self.service, "/lbaas/l7policies", "l7policies", {"redirect_pool_id": thing.physical_id}
        )
        row = self.get(ctx, thing)
        # Octavia would delete its members with it, whoever made them. In ERROR, there is no other way to delete them.
        members = [] if self.problem(row) else row["members"]
        return base.parts("l7policy", policies, "redirects to this pool") + base.parts("member", members, "is in it")

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if not (base.is_duplicate(error) and "listener" in values):
            return []
        rival = base.fetch(ctx, "listener", values["listener"])["default_pool_id"]
        return base.parts(self.kind, [base.fetch(ctx, "pool", rival)] if rival else [], "is the listener's default")


def _set_default(ctx: Context, listener: str, pool: str | None) -> Done | NotYet:
    def send() -> NotYet:
        ctx.cloud.call(base.SERVICE, "PUT", f"/lbaas/listeners/{listener}", {"listener": {"default_pool_id": pool}})
        return NotYet("changing the listener's default pool")

    return base.in_turn(ctx, send)
