"""What a release offered to programs and templates is still offered. New things may be added beside it."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.processes.installation import CHECKOUT

HERE = Path(__file__).parent


def names(surface):
    """Returns each thing of a surface, and each of its parts with the thing's name in front."""
    lines = (line.partition(" :") for line in surface.splitlines())
    return {f"{thing} {part}".strip() for thing, _, parts in lines for part in ("", *parts.split())}


@pytest.mark.parametrize("released", sorted(HERE.glob("surface-*.txt")), ids=lambda path: path.name)
def test_no_variable_flag_route_type_or_name_of_the_contract_has_gone(released):
    today = subprocess.check_output([sys.executable, HERE / "surface.py", CHECKOUT], text=True)

    assert sorted(names(released.read_text()) - names(today)) == []
