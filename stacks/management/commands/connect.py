import getpass
import os
import sys
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from resources.values import Values
from stacks.management.acting import local_actor
from stacks.management.terminal import printable
from stacks.operations import clouds


class Command(BaseCommand):
    help = (
        "Bind a project to a tenant of a real cloud, or test its connection.\n"
        "A password or secret that the file lacks is taken from OS_PASSWORD, or else asked for."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        source = parser.add_mutually_exclusive_group()
        source.add_argument("--clouds-yaml", metavar="FILE")
        source.add_argument("--openrc", metavar="FILE", help="it is read, never run")
        source.add_argument("--application-credential", nargs=2, metavar=("AUTH_URL", "ID"))
        source.add_argument("--sandbox", action="store_true", help="forget the credentials instead")
        parser.add_argument("--cloud", default="", metavar="NAME", help="which cloud of the clouds.yaml")
        parser.add_argument("--region", default="")
        parser.add_argument("--ca-bundle", metavar="FILE", help="the only authorities to trust, in PEM form")
        parser.add_argument("--create", action="store_true", help="make the project if there is none")
        parser.add_argument("--yes", action="store_true", help="go on although stacks would be left behind")

    def handle(self, *args: Any, **options: Any) -> None:
        actor = local_actor(options["project"], create=options["create"])
        try:
            if options["sandbox"]:
                clouds.disconnect(actor, superuser=True, confirmed=options["yes"])
                self.stdout.write(printable([f"Project {actor.project.name} is on the sandbox."]))
                return
            if options["clouds_yaml"] or options["openrc"] or options["application_credential"]:
                found = clouds.connect(actor, _entry(options), superuser=True, confirmed=options["yes"])
            else:
                found = clouds.present_connection(actor)
        except clouds.WouldStrandStacks as warning:
            raise CommandError(f"{warning} Nothing was changed. To go on, add --yes.") from None
        lines = [
            f"Project {actor.project.name} is connected.",
            f"User      {found.who.user_name} ({found.who.user_id})",
            f"Tenant    {found.who.project_name} ({found.who.project_id})",
            f"Roles     {', '.join(found.roles)}",
            f"Region    {found.region}",
            f"Services  {', '.join(found.services)}",
        ]
        self.stdout.write(printable(lines))


def _entry(options: Values) -> Values:
    file = options["clouds_yaml"] or options["openrc"]
    text = _read(file)

    def parse(extras: clouds.Extras) -> Values:
        if options["clouds_yaml"]:
            return clouds.from_clouds_yaml(text, file, options["cloud"], extras)
        if options["openrc"]:
            return clouds.from_openrc(text, file, extras)
        auth_url, credential_id = options["application_credential"]
        return clouds.from_application_credential(auth_url, credential_id, extras)

    extras = clouds.Extras("", options["region"], _read(options["ca_bundle"]))
    try:
        return parse(extras)
    except clouds.NeedsPassword as lack:
        password = os.environ.get("OS_PASSWORD") or (
            getpass.getpass("Password or secret: ") if sys.stdin.isatty() else ""
        )
        if not password:
            raise CommandError(f"{lack} OS_PASSWORD may hold it.") from None
        return parse(replace(extras, password=password))


def _read(file: str | None) -> str:
    if not file:
        return ""
    try:
        with Path(file).open("rb") as stream:
            return clouds.text_of(stream, file)
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}.", returncode=2) from None
