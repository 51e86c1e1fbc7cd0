import re

import pytest

from tests.management.conftest import refusal
from tests.processes.installation import CHECKOUT

pytestmark = pytest.mark.process


def test_help_lists_only_our_commands_and_the_docs_have_each(new):
    listed = set(re.findall(r"^  ([\w-]+)  ", new.run("--help").stdout, re.MULTILINE))

    assert {"up", "clouds-yaml"} <= listed
    assert not {"runserver", "qcluster"} & listed
    assert listed <= set(re.findall(r"`([\w-]+)", (CHECKOUT / "docs/commands.md").read_text()))
    assert not new.home.exists()


def test_a_misspelt_command(new):
    assert refusal(new.run("bakup", check=False)) == 'There is no command "bakup". Did you mean "backup"?'


def test_a_command_that_needs_a_home_makes_none(new):
    assert refusal(new.run("doctor", check=False)).startswith(f"There is no Anneal in {new.home};")
    assert not new.home.exists()


def test_validate_needs_no_home(new):
    (new.folder / "empty.yaml").write_text("heat_template_version: rocky")

    assert new.run("validate", "empty.yaml").stdout == "empty.yaml is valid.\n"
    assert not new.home.exists()
