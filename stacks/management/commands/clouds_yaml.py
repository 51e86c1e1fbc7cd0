"""Prints a clouds.yaml through which OpenStack clients reach this installation."""

from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError

from stacks.management import database
from stacks.management.acting import account
from stacks.models import ApiSecret, Project, Role
from stacks.operations.access import Actor
from stacks.operations.accounts.api_secrets import as_clouds_yaml, new_cloud_entry, revoke_secret
from stacks.operations.accounts.credentials import api_operator
from stacks.operations.errors import Absent

OPERATOR, DEMO, ADMIN = "operator", "demo", "admin"


class Command(BaseCommand):
    help = "Print a clouds.yaml with new API secrets: for the clouds anneal and anneal-admin, or for one member."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", help=f"print one cloud, for this project (default {DEMO})")
        parser.add_argument("--user", help=f"print one cloud, for this member (default {OPERATOR})")
        parser.add_argument("--cloud", default="anneal", help="the name of the cloud (default anneal)")
        parser.add_argument("--plan-only", action="store_true", help="print one cloud, which plans and cannot change")
        parser.add_argument("--list", action="store_true", help="list the API secrets instead")
        parser.add_argument("--revoke", metavar="ID", help="revoke an API secret instead, and its tokens")

    def handle(self, *args: Any, **options: Any) -> None:
        database.require_ready()
        if options["list"]:
            self._list()
        elif options["revoke"]:
            _revoke(options["revoke"])
        else:
            members = {options["cloud"]: (options["user"] or OPERATOR, options["project"] or DEMO)}
            if not (options["user"] or options["project"] or options["plan_only"]):
                members[f"{options['cloud']}-admin"] = (ADMIN, ADMIN)
            clouds = {name: _entry(*member, plan_only=options["plan_only"]) for name, member in members.items()}
            self.stdout.write(as_clouds_yaml(clouds))

    def _list(self) -> None:
        for row in ApiSecret.objects.select_related("user", "project").order_by("created_at"):
            used = f"last used {row.used_at:%Y-%m-%d %H:%M}" if row.used_at else "never used"
            made = f"made {row.created_at:%Y-%m-%d %H:%M}"
            columns = [row.id, row.project.name, row.user.username, row.label, made, used]
            self.stdout.write("\t".join(columns + ["plan only"] * row.plan_only))


def _entry(username: str, project_name: str, *, plan_only: bool) -> dict[str, Any]:
    project = Project.objects.filter(name=project_name).first()
    if project is None:
        raise CommandError(f"There is no project {project_name}.")
    if (username, project_name) == (OPERATOR, DEMO):
        api_operator(username, project)
    try:
        return new_cloud_entry(
            account(), User.objects.get(username=username), project, "clouds.yaml", plan_only=plan_only
        )
    except (User.DoesNotExist, Absent):
        raise CommandError(f"{username} is not a member of project {project_name}. Name one with --user.") from None


def _revoke(secret_id: str) -> None:
    row = ApiSecret.objects.filter(id=secret_id).first()
    if row is None:
        raise CommandError(f"There is no API secret {secret_id}. --list shows them.")
    revoke_secret(Actor(account(), row.project, Role.ADMIN), row.id)
