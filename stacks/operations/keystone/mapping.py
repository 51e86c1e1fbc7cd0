"""Maps a Keystone token's project and roles to Anneal's."""

from collections.abc import Callable

from django.conf import settings

from resources.values import Values
from stacks.models import Project, Role
from stacks.operations.access import Actor
from stacks.operations.errors import Forbidden
from stacks.operations.keystone.client import Token

ROLES = {"reader": Role.VIEWER, "member": Role.OPERATOR, "_member_": Role.OPERATOR, "admin": Role.ADMIN}
PLANNER = "planner"  # beside reader, this role makes a plan-only credential
LONGEST_LABEL = 80  # leaves room for an id in a username


def actor_of(token: Token) -> Actor:
    """Returns the actor for a scoped token."""
    if "project" not in token.facts:
        raise Forbidden("The token is not scoped to a project.")
    if not (role := role_in(token)):
        raise Forbidden("The token has none of the roles reader, member and admin.")
    user, plans = token.facts["user"], role is Role.VIEWER and any(r["name"].lower() == PLANNER for r in token.roles)
    return Actor(label(user), _project(token.facts["project"]), role, plan_only=plans, keystone_id=user["id"])


def is_cloud_admin(token: Token) -> bool:
    """True for the admin role in the cloud's admin project. A Keystone that names one itself must agree."""
    if not (project := token.facts.get("project")) or role_in(token) is not Role.ADMIN:
        return False
    names = [project["id"], project["name"]] if project["domain"]["id"] == "default" else [project["id"]]
    return bool(settings.ANNEAL_KEYSTONE_ADMIN_PROJECT in names and token.facts.get("is_admin_project", True))


def role_in(token: Token) -> Role | None:
    return max((ROLES[name] for role in token.roles if (name := role["name"].lower()) in ROLES), default=None)


def label(thing: Values) -> str:
    """Returns "name (domain)" for a user or a project. Local usernames have no spaces, so none can collide."""
    return f"{thing['name'][: LONGEST_LABEL - 24]} ({thing['domain']['name'][:21]})"


def free_label(thing: Values, taken: Callable[[str], bool]) -> str:
    """Returns the label, with the id added if it is taken: in Keystone, a name can pass from one id to another."""
    return f"{label(thing)} {thing['id']}" if taken(label(thing)) else label(thing)


def _project(tenant: Values) -> Project:
    """Returns the project for a Keystone tenant, creating or renaming it as needed."""
    project = Project.objects.filter(id=tenant["id"]).first()
    if project and not project.in_keystone:
        raise Forbidden("A local project has the id of the token's project.")
    if project and project.name.startswith(label(tenant)):
        return project
    name = free_label(tenant, lambda name: Project.objects.filter(name=name).exclude(id=tenant["id"]).exists())
    fields = {"name": name, "in_keystone": True, "cloud": {}, "cloud_tenant": tenant["id"]}
    return Project.objects.update_or_create(id=tenant["id"], defaults=fields)[0]
