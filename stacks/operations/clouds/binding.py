"""Connects a project to a cloud. An entry is the project's settings for it, like one cloud of a clouds.yaml."""

from contextlib import closing
from dataclasses import dataclass

from django.db import transaction

from resources.cloud import OpenStack, TokenInfo, catalog
from resources.contract import Failure
from resources.values import Values, scrub
from stacks.engine.runtime.clouds import region_of
from stacks.models import Project, Role
from stacks.operations.access import Actor
from stacks.operations.accounts.projects import require_local_admin, require_project_name
from stacks.operations.audit import audit
from stacks.operations.clouds.entries import OVERRIDE, SECRETS
from stacks.operations.errors import BadRequest, Conflict, Forbidden

PATIENCE = 10.0  # seconds: a person is waiting
MOST_NAMED = 5


@dataclass(frozen=True)
class Connection:
    """The user, region and services that signing in to a cloud showed."""

    who: TokenInfo
    region: str
    services: list[str]

    @property
    def roles(self) -> list[str]:
        return sorted(self.who.roles)


class WouldStrandStacks(Conflict):
    """A refusal: the project's stacks would be left behind in the old cloud, and nobody has confirmed that."""


def may_connect(actor: Actor, *, superuser: bool) -> bool:
    """True if any entry could be accepted from this person. A project's first cloud is a superuser's to choose."""
    return actor.may(Role.ADMIN) and not actor.project.in_keystone and (superuser or not actor.project.on_sandbox)


def try_entry(actor: Actor, entry: Values, *, superuser: bool) -> Connection:
    """Signs in with an entry, and stores nothing."""
    require_local_admin(actor)
    if not superuser and (actor.project.on_sandbox or not _trusting(entry) <= _trusting(actor.project.cloud)):
        raise Forbidden(
            "Only a superuser chooses a project's auth URL or endpoints, or switches off the check of certificates."
        )
    return _sign_in(entry)


def present_connection(actor: Actor) -> Connection:
    require_local_admin(actor)
    if actor.project.on_sandbox:
        raise Conflict(f"Project {actor.project.name} is not connected to a cloud.")
    return _sign_in(actor.project.cloud)


def connect(actor: Actor, entry: Values, *, superuser: bool, confirmed: bool = False) -> Connection:
    """Signs in with an entry, and stores it as the project's. A project that is new is saved too."""
    found = try_entry(actor, entry, superuser=superuser)
    # A name can come to mean another tenant, and a catalog can gain a region.
    scope = {"project_id": found.who.project_id} if "password" in entry["auth"] else {}
    pinned = {**entry, "auth": {**entry["auth"], **scope}, "region_name": found.region}
    _bind(actor, Project(id=actor.project.id, cloud=pinned, cloud_tenant=found.who.project_id), confirmed)
    return found


def disconnect(actor: Actor, *, superuser: bool, confirmed: bool = False) -> None:
    """Forgets the credentials, which puts the project back on the sandbox."""
    require_local_admin(actor)
    if not superuser:
        raise Forbidden("Only a superuser disconnects a project.")
    _bind(actor, Project(id=actor.project.id), confirmed)


def summary(project: Project) -> dict[str, str]:
    """Returns the facts about a project's cloud that may be shown and audited. None of them is secret."""
    if project.on_sandbox or project.in_keystone:
        return {}
    auth = project.cloud.get("auth", {})
    facts = {
        "Auth URL": auth.get("auth_url"),
        "Tenant": project.tenant,
        "Region": region_of(project),
        "Interface": project.cloud.get("interface"),
        "Signs in with": "A password" if "password" in auth else "An application credential",
        "User": auth.get("username") or auth.get("user_id"),
        "Certificates": _certificates(project.cloud) if auth.get("auth_url", "").startswith("https") else "",
    }
    return {name: value for name, value in facts.items() if value}


def _certificates(entry: Values) -> str:
    if entry.get("verify") is False:
        return "Not checked"
    return "Checked against its own CA bundle" if entry.get("cacert_pem") else "Checked against the public authorities"


def _trusting(entry: Values) -> set[tuple[str, str]]:
    """Returns the settings that decide whom the server talks to, which only a superuser may change."""
    chosen = {(name, url) for name, url in entry.items() if name.endswith(OVERRIDE)}
    chosen.add(("auth_url", catalog.versioned("identity", entry["auth"]["auth_url"])))
    return chosen | ({("verify", "no")} if entry.get("verify") is False else set())


def _sign_in(entry: Values) -> Connection:
    try:
        with closing(OpenStack(entry, concurrency=1, timeout=PATIENCE)) as cloud:
            found = Connection(cloud.token_info(), cloud.region, sorted(cloud.services()))
    except Failure as failure:
        secrets = [entry["auth"][name] for name in SECRETS.values() if len(entry["auth"].get(name, "")) > 3]
        raise BadRequest(scrub(str(failure), secrets)) from None
    if not found.services:
        where = f'the region "{found.region}"' if found.region else "any region"
        raise BadRequest(f"The cloud's catalog has no {entry.get('interface', 'public')} endpoint in {where}.")
    return found


def _bind(actor: Actor, wanted: Project, confirmed: bool) -> None:
    project = actor.project
    with transaction.atomic():
        stored = Project.objects.select_for_update().filter(id=project.id).first()
        if stored is None:
            require_project_name(project.name)
        elif not confirmed:
            _warn(stored, wanted)
        project.cloud, project.cloud_tenant = wanted.cloud, wanted.cloud_tenant
        project.save(update_fields=["cloud", "cloud_tenant"] if stored else None)
        action = "disconnect cloud" if project.on_sandbox else "connect cloud"
        audit(actor.name, project, action, project.name, before=stored and summary(stored), after=summary(project))


def _warn(project: Project, wanted: Project) -> None:
    if project.tenant != wanted.tenant:
        now = "the sandbox" if project.on_sandbox else f"tenant {project.tenant}"
        effect = "cannot be changed or deleted until the project is bound to it again, or they are skipped and retained"
    elif region_of(project) != region_of(wanted):
        now = f"region {region_of(project)}"
        effect = "will look missing: an update makes them anew, and a delete leaves them where they are"
    else:
        return
    if names := list(project.stacks.filter(deleted_at=None).order_by("name").values_list("name", flat=True)):
        listed = ", ".join(names[:MOST_NAMED]) + (f" and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else "")
        raise WouldStrandStacks(f"The project has stacks ({listed}). The resources that they have in {now} {effect}.")
