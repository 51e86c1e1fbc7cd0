"""ANNEAL_HISTORIES and ANNEAL_SEED choose how many histories are tried, and which."""

import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.histories.designs import TURNS
from tests.histories.machine import History

HISTORIES = int(os.environ.get("ANNEAL_HISTORIES", "12"))
SEED = int(os.environ.get("ANNEAL_SEED", "1"))
SHRINK = [Phase.shrink] if os.environ.get("ANNEAL_SHRINK") else []


def search(cloud_for, turn, histories):
    options = settings(
        max_examples=histories,
        stateful_step_count=10,
        deadline=None,
        database=None,
        phases=[Phase.generate, *SHRINK],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(f"{SEED} {turn}")(lambda: History(cloud_for(), TURNS[turn])), settings=options)


@pytest.mark.parametrize("turn", TURNS)
def test_every_history_has_a_way_out(project, cloud_for, turn):
    search(cloud_for, turn, max(1, HISTORIES // len(TURNS)))
