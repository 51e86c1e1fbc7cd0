"""The entry point of the `anneal` command."""

import os
import pkgutil
import resource
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, get_commands, load_command_class
from django.db import DatabaseError

from resources.contract import Failure
from resources.schema import did_you_mean
from stacks.management import commands
from stacks.management.home import make_home, require_home
from stacks.management.terminal import printable
from stacks.operations.errors import Refusal
from stacks.site import environment

OWN = [module.name for module in pkgutil.iter_modules(commands.__path__)]
MAKE_A_HOME = {"up", "setup", "migrate", "makemigrations", "shell", "check"}
NEED_NO_HOME = {"validate", "restore"}  # nor do those with `add_place`, which look for it only if they use it
HELP = {"-h", "--help"}
OPEN_FILES = 8192  # every call in flight is a socket, and many systems allow only 1,024 unless asked


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stacks.site.settings")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(OPEN_FILES, hard) if hard > 0 else OPEN_FILES, hard))
    try:
        _run(*(sys.argv[1:] or ["help"]))
    except (CommandError, ImproperlyConfigured, Refusal, Failure) as error:
        print(printable(str(error).split("\n")), file=sys.stderr)
        sys.exit(getattr(error, "returncode", 1))
    except DatabaseError as error:
        sys.exit(f"Cannot use the database: {' '.join(str(error).split())}")


def _run(typed: str, *arguments: str) -> None:
    if typed in ("version", "--version"):
        print(version("anneal-stacks"))
    elif typed == "help" and arguments:
        _run(arguments[0], "--help")
    elif typed in ("help", *HELP):
        print(_overview())
    else:
        _run_command(typed, arguments)


def _run_command(typed: str, arguments: tuple[str, ...]) -> None:
    name = typed.replace("-", "_")
    if name in MAKE_A_HOME and HELP.isdisjoint(arguments):
        make_home(environment.home())
    elif name == "validate":  # a CI job's user may not even be allowed to look for a home
        os.environ["ANNEAL_HOME"] = os.devnull
    django.setup()
    if name not in get_commands():
        hint = did_you_mean(typed, map(_dashed, OWN)) or "`anneal --help` lists the commands."
        raise CommandError(f'There is no command "{typed}". {hint}', returncode=2)
    command = load_command_class(get_commands()[name], name)
    if name not in OWN:
        if HELP.isdisjoint(arguments):
            require_home(environment.home())
        command.run_from_argv(["anneal", typed, *arguments])
        return
    command.suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color", "--skip-checks"),
    }
    command._called_from_command_line = True  # type: ignore[attr-defined]  # so that bad arguments print the usage
    options = vars(command.create_parser("anneal", typed).parse_args(arguments))
    if name not in NEED_NO_HOME and not options.get("may_be_remote"):
        require_home(environment.home())
    command.execute(*options.pop("args", ()), **{**options, "skip_checks": True})


def _overview() -> str:
    django.setup()
    rows = [f"  {_dashed(name):<16}{load_command_class('stacks', name).help.splitlines()[0]}" for name in OWN]
    head = "usage: anneal COMMAND [OPTIONS]\n\nRuns OpenStack Heat templates. Start with `anneal up`.\n"
    return "\n".join([head, *rows, "", "`anneal COMMAND --help` says more."])


def _dashed(name: str) -> str:
    return name.replace("_", "-")
