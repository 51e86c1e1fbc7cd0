"""The life of a server. `server.py` has its declaration."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from resources.contract import (
    SPARING,
    Blocker,
    Change,
    Claim,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    InUse,
    NotFound,
    NotYet,
    Observation,
    QuotaUse,
    ResourceType,
    Thing,
)
from resources.heat.software import swift_copy
from resources.nova import api, obstacles, ports, states, texts
from resources.nova.servers import (
    attributes,
    block_devices,
    boot,
    effects,
    guest,
    images,
    interfaces,
    networks,
    quotas,
    removal,
    satisfied,
    updates,
    user_data,
    watch,
)
from resources.values import Values


class Machine(ResourceType):
    kind = "server"
    service = "compute"
    can_snapshot = True
    restores_again = True
    hindered = frozenset({"networks"})
    tidies_without_id = True

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return networks.awaits(written.get("networks"))

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        swift_copy.prepare(ctx, values)
        return NotYet("building", physical_id=boot.boot(ctx, values))

    def find(self, ctx: Context, values: Values) -> list[str]:
        return boot.find(ctx)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if wait := watch.still_building(ctx, thing.physical_id):
            return wait
        server, values = watch.new_server(ctx, thing.physical_id, boot.mark(ctx)), thing.values
        if server["status"] == "ERROR":
            raise Failure(api.fault(server))
        if wait := api.busy(ctx, server):
            return watch.looked(ctx, wait)
        watch.of(ctx.cloud).forget("building", thing.physical_id)
        if values.get(swift_copy.PROPERTY):
            guest.copy_to_swift(ctx, thing.physical_id, values, user_data.COLLECTORS)
        block_devices.set_fates(ctx, values, thing.physical_id)
        held = ports.attached(ctx, thing.physical_id)
        if networks.floating_ips(values.get("networks")):
            interfaces.point_floating_ips(ctx, values["networks"], held)
        data: dict[str, Any] = {"booted_with": updates.fingerprint(values)}
        if own := block_devices.made_for(values, server):
            data["volumes"] = own
        if networks.allocation(values.get("networks")) in ("auto", "unsaid"):
            data["given"] = [port["network_id"] for port in held]
        return Done(attributes=attributes.every(ctx, thing, server, held), data=data)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        server = api.get_server(ctx, thing.physical_id)
        if server["status"] == "UNKNOWN":
            return Observation(Health.UNKNOWN, "Nova cannot reach the server's host.")
        if problem := api.fault(server) if server["status"] == "ERROR" else states.stopped_for(ctx, server):
            return Observation(Health.BROKEN, problem)
        if server["status"] == "BUILD":
            return Observation(Health.HEALTHY, complete=True, building=True)
        copied = guest.seen_in_swift(ctx, thing, user_data.COLLECTORS)
        values, complete = {**_seen(ctx, thing.values, server), **copied}, all(copied.values())
        off = server["status"] == "SHUTOFF" and not api.task(server)
        return Observation(
            Health.HEALTHY, "", values, attributes.every(ctx, thing, server), complete=complete, stopped=off
        )

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        server = api.get_server(ctx, thing.physical_id)
        ports.adopt(ctx, thing)
        if not ctx.progress and (change.values.get(swift_copy.PROPERTY) or swift_copy.PROPERTY in change.names):
            guest.copy_to_swift(ctx, thing.physical_id, change.values, user_data.COLLECTORS)
        wait = api.in_turn(ctx, lambda: updates.next_step(ctx, thing, server, change))
        return wait or Done(attributes=attributes.every(ctx, replace(thing, values=change.values), server))

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        return satisfied.names(ctx, thing, change)

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        return effects.of_create(ctx, values)

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        return [*effects.of_update(ctx, thing, change), *swift_copy.update_effects(thing.values, change.values)]

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return list(effects.of_delete(ctx, thing))

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        return quotas.server_use(values)

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        staying = ("first_address", "networks") if "networks" not in changed else ()
        kept = {name: thing.attributes[name] for name in staying if thing and name in thing.attributes}
        changed |= {"os_collect_config"} if swift_copy.PROPERTY in changed else set()
        return {**super().predict(values, thing, changed), **kept}

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        return attributes.named(ctx, thing, api.get_server(ctx, thing.physical_id), names)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if not ctx.progress:
            swift_copy.remove(ctx, thing.physical_id)
        return removal.delete(ctx, thing)

    def claims(self, values: Values) -> Iterable[Claim]:
        return [*networks.claims(values.get("networks")), *block_devices.claims(values), *swift_copy.claims(values)]

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        if claim.kind == swift_copy.CLAIM:
            swift_copy.remove(ctx, thing.physical_id)
            return Done()
        try:
            server = api.server_row(ctx, thing.physical_id)
        except NotFound:
            ports.delete(ctx, ports.spare(ctx, thing.physical_id))
            return Done()
        if server["status"] == "BUILD" and not block_devices.boots_from(thing.values, claim.key):
            raise InUse(f"Server {server['id']} is still being built, and Nova detaches nothing from it until then.")
        ports.adopt(ctx, thing)
        if claim.kind in ("volume", SPARING):
            wait = block_devices.release(ctx, thing.values, server, claim)
        else:
            wait = api.in_turn(ctx, lambda: interfaces.release(ctx, thing, server, claim))
        return wait or Done()

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        if blocker.kind == "port" and blocker.held_by == thing.physical_id:
            return Claim("port", blocker.id, "networks", releasable=True)
        if blocker.id in networks.floating_ips(thing.values.get("networks")):
            return Claim("floating IP", blocker.id, "networks", releasable=True, enforced=False)
        return swift_copy.hold_on(thing.values, blocker)

    def hindrances(self, ctx: Context, thing: Thing, change: Change) -> list[Blocker]:
        return interfaces.overrun(ctx, thing, api.get_server(ctx, thing.physical_id), change.values)

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        return obstacles.of_server(ctx, values, error)

    def suspend(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return api.in_turn(ctx, lambda: _shift(ctx, thing, "suspend", "ACTIVE"))

    def resume(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return api.in_turn(ctx, lambda: _shift(ctx, thing, "resume", "SUSPENDED"))

    def snapshot(self, ctx: Context, thing: Thing) -> Done | NotYet:
        devices = block_devices.devices(thing.values)
        if any(block_devices.is_root(device) and "volume_id" in device for device in devices):
            return Done()  # its disk is a volume in its own right, with its own snapshot
        return api.with_begun(images.save(ctx, thing.physical_id), "image")

    def delete_snapshot(self, ctx: Context, snapshot: Values) -> Done | NotYet:
        return (images.delete(ctx, snapshot["image"]) if "image" in snapshot else None) or Done()


def _seen(ctx: Context, recorded: Values, server: Values) -> Values:
    seen: dict[str, Any] = {"flavor": server["flavor"]["id"]}
    if server["image"]:
        seen["image"] = server["image"]["id"]
    if recorded.get("name"):
        seen["name"] = server["name"]
    seen["metadata"] = texts.seen(server["metadata"], recorded.get("metadata", {}))
    seen["tags"] = boot.unmarked(server["tags"])
    if recorded.get("networks"):
        held = ports.attached(ctx, server["id"])
        floating = ports.floating_ips(ctx, held) if networks.floating_ips(recorded["networks"]) else []
        seen["networks"] = interfaces.seen(recorded["networks"], held, floating)
    return {name: value for name, value in seen.items() if name in recorded}


def _shift(ctx: Context, thing: Thing, action: str, status: str) -> Done | NotYet:
    """Take the server out of `status`. One that somebody stopped is left stopped."""
    server = api.get_server(ctx, thing.physical_id)
    if wait := api.busy(ctx, server):
        return wait
    if server["status"] == "ERROR":
        raise Failure(api.fault(server))
    if server["status"] != status:
        return Done()
    if ctx.progress.get("asked"):
        raise Failure(f"Nova could not {action} the server.")
    api.act(ctx, thing.physical_id, action)
    return api.waiting(ctx, f"waiting for Nova to {action} the server", asked=True)
