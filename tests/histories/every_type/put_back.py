"""Faults that Anneal once had, as patches. Each stands for a kind that the search has to find."""

import re
from contextlib import nullcontext, suppress
from dataclasses import replace

from resources.aodh.base import Alarm
from resources.cinder.volume import Volume
from resources.cloud.origin import Origin
from resources.contract import CloudError, Done, Impact
from resources.designate.base import DesignateObject
from resources.heat.groups import removals
from resources.nova import volumes
from resources.nova.servers import updates
from resources.nova.servers.server import Server
from resources.octavia import base as octavia
from resources.octavia.load_balancer import LoadBalancer
from stacks.operations.clouds.remote import Here
from stacks.plan import conflicts, decide, gate
from stacks.plan.record_set import RecordSet


def _without_losses(patch, function, declaring=Server):
    declared = getattr(declaring, function)
    patch.setattr(
        declaring, function, lambda *given: [e for e in declared(*given) if e.impact is not Impact.LOSES_DATA]
    )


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


def a_restore_overwrites_unsaid(patch):
    _without_losses(patch, "update_effects", Volume)


def a_preview_stops_at_a_child_stack(patch):
    patch.setattr(Here, "delete_effects", lambda *_: [])
    patch.setattr(gate, "_confirmed_plan", lambda *_: None)


def a_maintenance_page_is_the_clouds_answer(patch):
    patch.setattr("resources.cloud.client.origin_of_success", lambda answer: Origin.SERVICE)


def nothing_gives_way(patch):
    patch.setattr(conflicts, "_judge", lambda *_: None)


def what_is_retained_is_deleted(patch):
    patch.setattr(RecordSet, "is_retained", lambda *_: False)


def a_refused_delete_counts_as_done(patch):
    def delete(self, ctx, thing):
        with suppress(CloudError):
            self.begin_delete(ctx, thing)
        return Done()

    patch.setattr("resources.octavia.pool_member.PoolMember.delete", delete)


def a_members_port_leaks(patch):
    patch.setattr(LoadBalancer, "begin_delete", lambda self, ctx, thing: self.send_delete(ctx, thing, {}))


def a_zone_that_is_being_deleted_is_taken_up(patch):
    patch.setattr(DesignateObject, "deleting", lambda *_: False)


def a_ports_present_address_is_not_sent(patch):
    patch.setattr("resources.neutron.ports.port.addresses_named", lambda held, asked: asked)


def a_shelved_servers_volume_is_waited_for(patch):
    patch.setattr(volumes, "SHELVED", "no such status")


def a_refused_confirmation_counts_as_done(patch):
    give = updates._give_verdict

    def give_or_not(*given):
        with suppress(CloudError):
            give(*given)

    patch.setattr(updates, "_give_verdict", give_or_not)
    resize = updates._resize
    patch.setattr(updates, "_resize", lambda ctx, *rest: None if ctx.progress.get("verdict") else resize(ctx, *rest))
