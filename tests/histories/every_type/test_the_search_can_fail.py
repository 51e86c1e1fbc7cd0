"""Puts back one fault of each kind that the oracle is there to find, and expects the search to catch it."""

import re
from dataclasses import replace
from unittest import mock

import pytest

from stacks.operations.repairs import Request
from tests.histories.every_type import events, put_back
from tests.histories.every_type.edits import SUBJECT
from tests.histories.every_type.faults import PAGE
from tests.histories.every_type.search import failure_of

MOST_HISTORIES = 30


def _renumber(history, design):
    subnet = history.design.resources["subnet"]
    history.update(history.design.having("subnet", subnet.having({"cidr": "10.20.0.0/23"})))


def _setting(**properties):
    def update(history, design):
        history.update(history.design.having(SUBJECT, history.design.resources[SUBJECT].having(properties)))

    return update


def _fault(*rule, **options):
    def add(history, design):
        history.faults.put(*rule, **options)
        history.unseen = True

    return add


def _retain(history, design):
    history.update(history.design.having(SUBJECT, replace(history.design.resources[SUBJECT], retained=True)))


def _remove(history, design):
    history.update(history.design.without(SUBJECT))


def _second_address(history, design):
    first, port = history.design, history.design.resources["port"]
    with mock.patch.object(history, "assert_like_twin"):  # a new floating IP would have to name one of the two
        history.update(first.having("port", port.having({"fixed_ips": port.properties["fixed_ips"] * 2})))
    history.update(first)


def _lose_the_pool(history, design):
    path = f"/lbaas/pools/{history.pick(lambda record: record.path.endswith('spare')).physical_id}"
    events.tamper(history, "delete the pool", lambda: history.cloud.client.call("load-balancer", "DELETE", path))


def _remove_and_go_back(history, design):
    """The zone's delete has been sent when the rollback begins."""
    with mock.patch.object(history.chance, "randint", return_value=3):  # the commit at which the worker dies
        history.update(history.design.without(SUBJECT), leave=True)
    history.make(Request("roll-back", revision=1))


_gateway_answers = _fault("*", "*", "gateway")
_maintenance = _fault("DELETE", "*", "gateway", status=200, body=PAGE)
_locked = _fault("POST", "*/action", status=409, after=1, count=1)
_RESIZED = [events.check, _locked, _setting(flavor="m1.small")]
_MEMBERS = "OS.Heat.ResourceGroup-pool-members"


# The fault, its scene, how the histories open, the first seed to try, and what the oracle must say.
ROWS = [
    (put_back.a_rebuild_is_only_an_update, "OS.Nova.Server-rebuilt", [events.update], 2, "data was lost unseen"),
    (
        put_back.a_server_takes_its_volume_along_unsaid,
        "OS.Nova.Server-own-volume",
        [events.delete],
        1,
        "data was lost unseen",
    ),
    (
        put_back.protection_overlooks_updates,
        "OS.Nova.Server-rebuilt",
        [events.protect, events.update],
        2,
        "protected data",
    ),
    (
        put_back.a_gateways_404_means_gone,
        "OS.Neutron.Net",
        [events.check, _gateway_answers, events.delete],
        2,
        "delete left",
    ),
    (
        put_back.a_stuck_server_is_waited_for_again,
        "OS.Nova.Server-own-volume",
        [events.get_stuck],
        7,
        "do not lead out",
    ),
    (put_back.an_update_is_reported_and_not_made, "OS.Cinder.Volume", [events.update], 2, "unlike a fresh create"),
    (
        put_back.a_stack_takes_what_another_holds,
        "OS.Neutron.RouterGateway",
        [events.build_another_stack],
        1,
        "other stack",
    ),
    (put_back.a_restore_restores_nothing, "OS.Cinder.Volume", [events.restore], 1, "did not bring back"),
    (
        put_back.what_is_so_already_is_replaced,
        "OS.Cinder.Volume",
        [events.write_down_the_zone],
        1,
        "the zone that it was in",
    ),
    (put_back.a_members_id_names_nobody, "OS.Heat.ResourceGroup", [events.remove_a_member_by_its_id], 5, "was named"),
    (
        put_back.a_busy_pool_is_taken_for_a_load_balancer,
        "OS.Heat.ResourceGroup-pool-members",
        [events.check],
        1,
        "not found",
    ),
    (put_back.an_amphoras_port_is_an_outsiders, "OS.Octavia.LoadBalancer", [_renumber], 1, "cannot get there"),
    (put_back.an_update_stops_an_alarm_for_good, "OS.Aodh.EventAlarm", [events.suspend], 3, "evaluate_timestamp"),
    (
        put_back.what_is_not_published_is_replaced,
        "OS.Designate.RecordSet",
        [events.lose_the_name_servers],
        4,
        "made again",
    ),
    (put_back.a_restore_overwrites_unsaid, "OS.Cinder.Volume", [events.restore], 1, "data was lost unseen"),
    (put_back.a_preview_stops_at_a_child_stack, "OS.Cinder.Volume", [events.delete], 12, "data was lost unseen"),
    (
        put_back.a_maintenance_page_is_the_clouds_answer,
        "OS.Neutron.Net",
        [events.check, _maintenance, events.delete],
        2,
        "left",
    ),
    (put_back.nothing_gives_way, "OS.Neutron.Port", [_renumber], 1, "showed no stop"),
    (put_back.what_is_retained_is_deleted, "OS.Cinder.Volume", [_retain, events.delete], 1, "was to be retained"),
    (put_back.a_refused_delete_counts_as_done, _MEMBERS, [_setting(count=1)], 1, "unlike a fresh create"),
    (
        put_back.a_members_port_leaks,
        "OS.Octavia.PoolMember-elsewhere",
        [_lose_the_pool, events.delete],
        1,
        "octavia-lb-member",
    ),
    (
        put_back.a_zone_that_is_being_deleted_is_taken_up,
        "OS.Designate.Zone",
        [_remove_and_go_back],
        1,
        "lost|fresh|check finds",
    ),
    (put_back.a_ports_present_address_is_not_sent, "OS.Nova.Server-reachable", [_second_address], 1, "showed no stop"),
    (
        put_back.a_shelved_servers_volume_is_waited_for,
        "OS.Cinder.VolumeAttachment",
        [events.shelve, _remove],
        1,
        "hung",
    ),
    (put_back.a_refused_confirmation_counts_as_done, "OS.Nova.Server-own-volume", _RESIZED, 2, "fresh|check finds"),
]


@pytest.mark.long
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0].__name__)
def test_the_search_catches(row, passing_states, make_sandbox, monkeypatch):
    fault, scene, opening, first, finding = row
    for number in range(first, MOST_HISTORIES):
        # Without the fault first, which also leaves twins that the fault has not touched.
        assert not (story := failure_of(scene, number, make_sandbox, opening=opening)), story
        with monkeypatch.context() as patch:
            fault(patch)
            if re.search(f"=> .*({finding})", failure_of(scene, number, make_sandbox, opening=opening)):
                return
    pytest.fail("no history found it")
