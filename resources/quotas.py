"""A project's limits in Nova, Cinder, Neutron and Octavia."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar

from resources.contract import Change, Claim, Context, Done, Effect, Impact, NotFound, NotYet, Observation, Thing
from resources.neutron.api import path
from resources.neutron.link import Link
from resources.schema import Flaw, Integer, Property, Reference
from resources.values import Values, has_unknown


def _limits(**counted: str) -> dict[str, Property]:
    limits = {
        n: Integer(doc=f"The most {what}; -1 for no limit.", minimum=-1, updatable=True) for n, what in counted.items()
    }
    return {"project": Reference("project", doc="The project.", required=True), **limits}


class Quota(Link):
    """A limit that is left out goes back to the cloud's default, and a delete resets all of the project's."""

    admin_only = True
    goes_with = ("project",)
    id_form = r"(?P<project>.+):[\w-]+"
    collection: ClassVar[str]  # the path of every project's limits
    key: ClassVar[str]  # around them in a body
    defaults_at: ClassVar[str] = "defaults"  # below a project's limits
    checking: ClassVar[Values] = {}  # the query that has the service refuse a limit below what is in use

    def check(self, written: Values) -> Iterator[Flaw]:
        if written.keys() <= {"project"}:
            yield Flaw((), f"needs at least one limit: {', '.join(list(self.properties)[1:])}")

    def claims(self, values: Values) -> Iterable[Claim]:
        if not has_unknown(values["project"]):
            yield Claim(f"{self.kind} of project", values["project"], "project", enforced=False)

    def identify(self, ctx: Context, values: Values) -> str:
        return f"{values['project']}:{self.service}"

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        project = self.ends(thing)["project"]
        ctx.cloud.call("identity", "GET", path("projects", project))  # most services answer for any id
        return self._get(ctx, path(project))

    def seen(self, row: Values, recorded: Values) -> Values:
        return {name: row[name] for name in recorded if name in row and name != "project"}

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        """A limit that the service took but never showed, as Nova does with its quotas off, has not drifted."""
        seen = super().observe(ctx, thing)
        return replace(seen, values={n: value for n, value in seen.values.items() if thing.data.get(n) != value})

    def join(self, ctx: Context, values: Values) -> Done:
        limits = {name: value for name, value in values.items() if name != "project"}
        url = self.collection + path(values["project"])
        ctx.cloud.call(self.service, "PUT", url, {self.key: limits}, params=self.checking)
        row = self._get(ctx, path(values["project"]))
        return Done(attributes={"show": row}, data={n: row[n] for n in limits if row.get(n, limits[n]) != limits[n]})

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        left_out = change.names - change.values.keys()
        defaults = self._defaults(ctx, change.values["project"]) if left_out else {}
        return self.join(ctx, {**{name: defaults.get(name, -1) for name in left_out}, **change.values})

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        ctx.cloud.call(self.service, "DELETE", self.collection + path(self.ends(thing)["project"]))
        return Done()

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        held = {} if has_unknown(values["project"]) else self._not_default(ctx, self.identify(ctx, values))
        names = ", ".join(name for name, limit in held.items() if values.get(name, limit) != limit)
        return [Effect(Impact.REACHES, f"it overwrites what the project has for {names}")] if names else []

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        names = ", ".join(name for name in self._not_default(ctx, thing.physical_id) if name not in thing.values)
        return [Effect(Impact.REACHES, f"it also resets what others have set for {names}")] if names else []

    def _not_default(self, ctx: Context, physical_id: str) -> Values:
        thing = Thing(physical_id, {})
        try:
            held, defaults = self.look(ctx, thing) or {}, self._defaults(ctx, self.ends(thing)["project"])
        except NotFound:
            return {}
        limits = {name: limit for name, limit in held.items() if isinstance(limit, int) and name not in _REPEATED}
        return {name: limit for name, limit in limits.items() if limit != defaults.get(name, limit)}

    def _defaults(self, ctx: Context, project: str) -> Values:
        return self._get(ctx, path(project, self.defaults_at))

    def _get(self, ctx: Context, rest: str) -> Values:
        row: Values = ctx.cloud.call(self.service, "GET", self.collection + rest)[self.key]
        return row


_REPEATED = ("load_balancer", "health_monitor")  # Octavia's older spellings


class NovaQuota(Quota):
    """A project's limits on servers. Deleting it resets all of them to the cloud's defaults. For admins."""

    type_name = "OS::Nova::Quota"
    service, kind, collection, key = "compute", "compute quota", "/os-quota-sets", "quota_set"
    properties = _limits(
        cores="virtual CPUs",
        instances="servers",
        ram="memory, in MB",
        key_pairs="key pairs for each user",
        metadata_items="items of metadata on a server",
        server_groups="server groups",
        server_group_members="servers in a group",
        injected_files="files put into a server",
        injected_file_content_bytes="bytes in such a file",
        injected_file_path_bytes="bytes in the path of such a file",
        fixed_ips="fixed IPs of nova-network, which Neutron does not heed",
        floating_ips="floating IPs of nova-network, which Neutron does not heed",
        security_groups="security groups of nova-network, which Neutron does not heed",
        security_group_rules="rules in such a group",
    )


class CinderQuota(Quota):
    """A project's limits on volumes. Deleting it resets all of them to the cloud's defaults. For admins."""

    type_name = "OS::Cinder::Quota"
    service, kind, collection, key = "block-storage", "volume quota", "/os-quota-sets", "quota_set"
    checking = {"skip_validation": "False"}
    properties = _limits(
        gigabytes="GB in volumes and snapshots",
        volumes="volumes",
        snapshots="snapshots",
        backups="backups",
        backup_gigabytes="GB in backups",
    )


class NeutronQuota(Quota):
    """A project's limits on networking. Deleting it resets all of them to the cloud's defaults. For admins."""

    type_name = "OS::Neutron::Quota"
    service, kind, collection, key = "network", "network quota", "/quotas", "quota"
    extension = "quotas"
    defaults_at = "default"
    properties = _limits(
        network="networks",
        subnet="subnets",
        subnetpool="subnet pools",
        port="ports",
        router="routers",
        floatingip="floating IPs",
        security_group="security groups",
        security_group_rule="security group rules",
        rbac_policy="RBAC policies",
    )


class OctaviaQuota(Quota):
    """A project's limits on load balancing. Deleting it resets all of them to the cloud's defaults. For admins."""

    type_name = "OS::Octavia::Quota"
    service, kind, collection, key = "load-balancer", "load balancer quota", "/lbaas/quotas", "quota"
    defaults_at = "default"
    properties = _limits(
        loadbalancer="load balancers", listener="listeners", pool="pools", member="members", healthmonitor="monitors"
    )
