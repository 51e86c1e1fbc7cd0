"""Puts back one fault of each kind that the oracle is there to find, and expects the search to catch it."""

import re
from dataclasses import replace

import pytest

from resources.cinder.volume import Volume
from resources.contract import Done, Impact
from resources.nova.servers.server import Server
from stacks.plan import decide, gate
from tests.histories.every_type import events
from tests.histories.every_type.search import failure_of

MOST_HISTORIES = 30


def _without_losses(patch, function):
    declared = getattr(Server, function)
    patch.setattr(Server, function, lambda *given: [e for e in declared(*given) if e.impact is not Impact.LOSES_DATA])


def a_rebuild_is_only_an_update(patch):
    _without_losses(patch, "update_effects")


def a_server_takes_its_volume_along_unsaid(patch):
    _without_losses(patch, "delete_effects")


def protection_overlooks_updates(patch):
    protection = gate._protection
    patch.setattr(gate, "_protection", lambda r, rules: None if r.call is gate.Call.UPDATE else protection(r, rules))


def a_gateways_404_means_gone(patch):
    patch.setattr("resources.cloud.refusals.says_missing", lambda answer: True)


def a_stuck_server_is_waited_for_again(patch):
    sound = decide._sound
    patch.setattr(decide, "_sound", lambda record, seen: sound(record, replace(seen, building=False, complete=True)))


def an_update_is_reported_and_not_made(patch):
    patch.setattr(Volume, "update", lambda *_: Done())


def a_stack_takes_what_another_holds(patch):
    patch.setattr(gate, "_ownership", lambda *_: None)


def a_restore_restores_nothing(patch):
    patch.setattr(Volume, "restored", lambda self, written, snapshot: written)


def _gateway_answers(history, design):
    history.faults.rules.append(history.cloud.operator.fault("*", "*", "gateway"))
    history.unseen = True


# The fault, its scene, how the histories open, the first seed to try, and what the oracle must say.
ROWS = [
    (a_rebuild_is_only_an_update, "OS.Nova.Server-rebuilt", [events.update], 2, "data was lost unseen"),
    (a_server_takes_its_volume_along_unsaid, "OS.Nova.Server-own-volume", [events.delete], 1, "data was lost unseen"),
    (protection_overlooks_updates, "OS.Nova.Server-rebuilt", [events.protect, events.update], 2, "protected data"),
    (a_gateways_404_means_gone, "OS.Neutron.Net", [events.check, _gateway_answers, events.delete], 2, "delete left"),
    (a_stuck_server_is_waited_for_again, "OS.Nova.Server-own-volume", [events.get_stuck], 3, "do not lead out"),
    (an_update_is_reported_and_not_made, "OS.Cinder.Volume", [events.update], 2, "unlike a fresh create"),
    (a_stack_takes_what_another_holds, "OS.Neutron.RouterGateway", [events.build_another_stack], 1, "other stack"),
    (a_restore_restores_nothing, "OS.Cinder.Volume", [events.restore], 1, "did not bring back"),
]


@pytest.mark.long
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0].__name__)
def test_the_search_catches(row, passing_states, make_sandbox, monkeypatch):
    put_back, scene, opening, first, finding = row
    with monkeypatch.context() as patch:
        put_back(patch)
        stories = ((n, failure_of(scene, n, make_sandbox, opening=opening)) for n in range(first, MOST_HISTORIES))
        number = next((n for n, story in stories if re.search(f"=> .*{finding}", story)), None)
    assert number, "no history found it"
    assert not failure_of(scene, number, make_sandbox, opening=opening), "the history fails without the fault too"
