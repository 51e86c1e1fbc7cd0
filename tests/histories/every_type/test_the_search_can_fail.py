"""Puts back one fault of each kind that the oracle is there to find, and expects the search to catch it."""

import re
from contextlib import nullcontext
from dataclasses import replace

import pytest

from resources.aodh.base import Alarm
from resources.cinder.volume import Volume
from resources.contract import Done, Impact
from resources.designate.base import DesignateObject
from resources.heat.groups import removals
from resources.nova.servers.server import Server
from resources.octavia import base as octavia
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


def what_is_so_already_is_replaced(patch):
    patch.setattr(Volume, "already_so", lambda *_: ())


def a_members_id_names_nobody(patch):
    patch.setattr(removals, "_holders", lambda group: {})
    patch.setattr(removals.Removals, "refuse_to_guess", lambda *_: None)


def a_busy_pool_is_taken_for_a_load_balancer(patch):
    patch.setattr("stacks.engine.apply.steps.parents_of", lambda *_: set())
    patch.setattr(octavia, "suppress", lambda *_: nullcontext())
    patch.setattr(octavia, "_LOCKED", re.compile(octavia._LOCKED.pattern.replace("Pool|", "")))


def an_amphoras_port_is_an_outsiders(patch):
    patch.setattr("resources.neutron.amphorae.served_by", lambda *_: [])


def an_update_stops_an_alarm_for_good(patch):
    get = Alarm._get
    patch.setattr(Alarm, "_get", lambda *given: {k: v for k, v in get(*given).items() if k != "evaluate_timestamp"})


def what_is_not_published_is_replaced(patch):
    patch.delattr(DesignateObject, "observe_row")


def _renumber(history, design):
    subnet = history.design.resources["subnet"]
    history.update(history.design.having("subnet", subnet.having({"cidr": "10.20.0.0/23"})))


def _gateway_answers(history, design):
    history.faults.rules.append(history.cloud.operator.fault("*", "*", "gateway"))
    history.unseen = True


# The fault, its scene, how the histories open, the first seed to try, and what the oracle must say.
ROWS = [
    (a_rebuild_is_only_an_update, "OS.Nova.Server-rebuilt", [events.update], 2, "data was lost unseen"),
    (a_server_takes_its_volume_along_unsaid, "OS.Nova.Server-own-volume", [events.delete], 1, "data was lost unseen"),
    (protection_overlooks_updates, "OS.Nova.Server-rebuilt", [events.protect, events.update], 2, "protected data"),
    (a_gateways_404_means_gone, "OS.Neutron.Net", [events.check, _gateway_answers, events.delete], 2, "delete left"),
    (a_stuck_server_is_waited_for_again, "OS.Nova.Server-own-volume", [events.get_stuck], 7, "do not lead out"),
    (an_update_is_reported_and_not_made, "OS.Cinder.Volume", [events.update], 2, "unlike a fresh create"),
    (a_stack_takes_what_another_holds, "OS.Neutron.RouterGateway", [events.build_another_stack], 1, "other stack"),
    (a_restore_restores_nothing, "OS.Cinder.Volume", [events.restore], 1, "did not bring back"),
    (what_is_so_already_is_replaced, "OS.Cinder.Volume", [events.write_down_the_zone], 1, "the zone that it was in"),
    (a_members_id_names_nobody, "OS.Heat.ResourceGroup", [events.remove_a_member_by_its_id], 5, "was named"),
    (a_busy_pool_is_taken_for_a_load_balancer, "OS.Heat.ResourceGroup-pool-members", [events.check], 1, "not found"),
    (an_amphoras_port_is_an_outsiders, "OS.Octavia.LoadBalancer", [_renumber], 1, "cannot get there"),
    (an_update_stops_an_alarm_for_good, "OS.Aodh.EventAlarm", [events.suspend], 3, "evaluate_timestamp"),
    (what_is_not_published_is_replaced, "OS.Designate.RecordSet", [events.lose_the_name_servers], 4, "made again"),
]


@pytest.mark.long
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0].__name__)
def test_the_search_catches(row, passing_states, make_sandbox, monkeypatch):
    put_back, scene, opening, first, finding = row
    for number in range(first, MOST_HISTORIES):
        # Without the fault first, which also leaves twins that the fault has not touched.
        assert not (story := failure_of(scene, number, make_sandbox, opening=opening)), story
        with monkeypatch.context() as patch:
            put_back(patch)
            if re.search(f"=> .*{finding}", failure_of(scene, number, make_sandbox, opening=opening)):
                return
    pytest.fail("no history found it")
