"""The actor for a command. It is an admin of any project, since whoever can read the home can read all of it."""

import getpass
from argparse import ArgumentParser

from django.conf import settings
from django.core.management import CommandError

from stacks.management import database, home
from stacks.models import Project, Role
from stacks.operations.access import Actor

DEFAULT_PROJECT = "demo"


def add_confirmation(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="do it; without this it is only shown")
    parser.add_argument("--reason", default="", help="why, for the audit log; needed with --yes")
    parser.add_argument("--json", action="store_true", help="print JSON")


def local_actor(project_name: str, *, create: bool = False) -> Actor:
    """Returns an admin actor for the project. With `create`, a missing project is made, but not saved."""
    home.require_home(settings.ANNEAL_HOME)
    database.require_ready()
    project = Project.objects.filter(name=project_name).first()
    if project := project or (Project(name=project_name) if create else None):
        return Actor(account(), project, Role.ADMIN, at_home=True)
    raise CommandError(f"There is no project {project_name}.")


def account() -> str:
    """Returns the name of the user who runs the command, for the audit log."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):  # a container's user may have no name
        return "somebody (command line)"
