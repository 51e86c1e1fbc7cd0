"""Projects and their members. Every change is audited."""

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Value
from django.db.models.functions import Concat

from stacks.models import Membership, Project, Role
from stacks.operations.access import Actor
from stacks.operations.accounts.users import local_user, require_another_admin, require_free, require_superuser
from stacks.operations.audit import audit
from stacks.operations.errors import Absent, BadRequest, Conflict, NameTaken

LONGEST_NAME = 64


@transaction.atomic
def create_project(by: User, name: str) -> Project:
    """Creates a project on the sandbox, with its creator as its first admin."""
    require_superuser(by)
    _save_as(project := Project(), name)
    Membership.objects.create(project=project, user=by, role=Role.ADMIN)
    audit(by.username, project, "create project", name, after={"name": name})
    return project


@transaction.atomic
def rename_project(actor: Actor, name: str) -> None:
    project = _locked(actor)
    if (old := project.name) != name:
        _save_as(project, name)
        audit(actor.name, project, "rename project", name, before={"name": old}, after={"name": name})


@transaction.atomic
def delete_project(actor: Actor) -> None:
    """Deletes an empty project and the history of its deleted stacks. Its audit entries stay, under its name."""
    project = _locked(actor)
    if held := why_undeletable(project):
        raise Conflict(held)
    project.audit_entries.update(subject=Concat(Value(f"{project.name}: "), "subject"))
    audit(actor.name, None, "delete project", project.name, before={"name": project.name, "id": project.id})
    project.stacks.exclude(deleted_at=None).delete()
    project.delete()


def why_undeletable(project: Project) -> str:
    """Returns why the project cannot be deleted, or "" if it can."""
    if project.stacks.filter(deleted_at=None).exists():
        return f"{project.name} still has stacks. Delete them first."
    return f"{project.name} still has leftovers. Delete or forget them first." if project.leftovers.exists() else ""


@transaction.atomic
def set_member(actor: Actor, username: str, role: Role | None, *, is_member: bool | None = None) -> None:
    """Adds a member, changes their role, or without one removes them and their API secrets.

    `is_member` is what the caller believes. If that is wrong, nothing is changed.
    """
    project, user = _locked(actor), local_user(username)
    member = Membership.objects.filter(project=project, user=user).first()
    old = Role(member.role) if member else None
    if old and is_member is False:
        raise Conflict(f"{username} is already a member, with the {old.label.lower()} role. Change it in their row.")
    if is_member and not old:
        raise Conflict(f"{username} is no longer a member.")
    if old is role:
        return
    if old is Role.ADMIN:
        require_another_admin(project, user)
    if role:
        Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})
    elif member:
        member.delete()
    action = "change role" if old and role else "add member" if role else "remove member"
    before, after = ({"role": side.label.lower()} if side else None for side in (old, role))
    audit(actor.name, project, action, username, before=before, after=after)


def require_local_admin(actor: Actor) -> None:
    actor.require(Role.ADMIN)
    if actor.project.in_keystone:
        raise Conflict(f"Project {actor.project.name}, its members and its cloud are managed in Keystone.")


def require_project_name(name: str) -> None:
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()) or "/" in name or name != name.strip():
        raise BadRequest(f"A project's name has 1 to {LONGEST_NAME} characters, and no slash.")


def _locked(actor: Actor) -> Project:
    require_local_admin(actor)
    if project := Project.objects.select_for_update().filter(id=actor.project.id).first():
        return project
    raise Absent("There is no such project.")


def _save_as(project: Project, name: str) -> None:
    require_project_name(name)
    require_free(name, Project.objects.exclude(id=project.id).values_list("name", flat=True), "project")
    project.name = name
    try:
        project.save()
    except IntegrityError:
        raise NameTaken(f"There is already a project {name}.") from None
