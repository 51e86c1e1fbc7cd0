"""Drives the real engine through random histories, and then checks that there is a way out."""

import contextlib
import itertools
from unittest import mock

from django.db import connection
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from stacks.engine.runtime.lease import Lease
from stacks.engine.task import process_stack
from stacks.models import Leftover, Project, Role, SoftwareConfig, SoftwareDeployment, Stack
from stacks.operations.access import Actor
from stacks.operations.repairs import diagnose, make_repair
from stacks.operations.stacks import actions, changes, previews
from stacks.plan.decide import Action
from tests.histories import designs
from tests.histories.oracle import Anchors, assert_cloud_matches
from tests.histories.shortcuts import RememberedStack, chance

COLLECTIONS = ["networks", "subnets", "ports", "servers", "volumes", "routers", "floatingips", "security-groups"]
index = st.integers(0, 30)
# The worker dies just before, or just after, its nth commit. Calls leave only after a commit, so this covers those too.
crashes = st.none() | st.tuples(st.integers(1, 18), st.booleans())
alive = precondition(lambda self: not self.stack.row.deleted_at)


class Crash(BaseException):
    pass


class History(RuleBasedStateMachine):
    def __init__(self, cloud, turn):
        super().__init__()
        self.cloud, self.turn = cloud, turn
        self.actor = Actor("tester", Project.objects.create(id=cloud.tenant, name=cloud.tenant), Role.ADMIN)
        self.stack = RememberedStack(self.actor)
        connection.execute_wrappers.append(self.stack.notice)
        self.revisions = {}  # number -> design, for those that can be reached
        self.anchors = Anchors()
        self.strays = []
        self.unseen = False  # the cloud may differ from the records in a way that no preview could know

    @initialize(first=designs.changes, last=designs.changes, crash=crashes, luck=st.integers(0, 9999))
    def create(self, first, last, crash, luck):
        chance.seed(luck)
        self.design, self.last_changes = designs.Design().changed(first + self.turn.edits(self.turn.before)), last
        self.stack.id = changes.create_stack(self.actor, "web", self.design.source()).id
        self.revisions[1] = self.design
        self.run(crash)
        self.check(recover=False, crash=None)
        if self.turn.refused:
            self.refused_and_back(self.turn.edits(self.turn.after))
        else:
            self.design = self.design.changed(self.turn.edits(self.turn.after))
            self.previewed_update(self.design, converge=False)
        assert_cloud_matches(self.design, self.stack.ids(), self.cloud)

    @alive
    @rule(edits=designs.changes, gone=st.sampled_from(["absent", "emptied", "group of 1", "inline"]))
    def remove_in_vain(self, edits, gone):
        self.mend()
        self.previewed_update(self.design, converge=True)
        self.refused_and_back([*edits, ("a", "wrap", gone)])
        assert_cloud_matches(self.design, self.stack.ids(), self.cloud)

    def refused_and_back(self, edits):
        good = self.stack.row.good.number
        for collection in ("subnets", "networks", "volumes"):
            self.cloud.fault("DELETE", f"/{collection}/*", status=403)
        self.start_update(self.design.changed(edits), False, changes.Options(False))
        self.run()
        self.cloud.clear_faults()
        existed = self.existing()
        assert self.stack.roll_back(good) == "ROLLBACK_COMPLETE", self.stack.reason
        self.anchors.assert_kept(self.design, self.stack.ids(), existed)
        self.anchors.remember(self.design, self.stack.ids())

    @alive
    @rule(edits=designs.changes, failing=st.booleans(), rollback=st.booleans(), crash=crashes, leave=st.booleans())
    def update(self, edits, failing, rollback, crash, leave):
        """With `leave`, the next action finds this one still running."""
        self.design = self.design.changed(edits)
        if not (failing or crash or self.unseen or self.stack.row.busy):
            self.previewed_update(self.design, converge=False)
            return
        operation = self.start_update(self.design, failing, changes.Options(auto_rollback=rollback))
        if not failing:
            self.revisions[operation.revision.number] = self.design
        self.run(crash, finish=not (crash and leave))

    @alive
    @rule(which=st.none() | index, crash=crashes)
    def roll_back(self, which, crash):
        changes.roll_back(self.actor, self.stack.row, None if which is None else _pick(list(self.revisions), which))
        self.run(crash)

    @precondition(lambda self: self.stack.row.busy)
    @rule(rollback=st.booleans())
    def cancel(self, rollback):
        changes.cancel(self.actor, self.stack.row, rollback=rollback)
        self.run()

    @alive
    @rule(recover=st.booleans(), crash=crashes)
    def check(self, recover, crash):
        if not recover:
            self.run()
        if not self.stack.row.deleted_at:
            outputs = {r.id: r.attributes for r in self.stack.records() if r.container}
            self.cloud.clear_calls()
            (actions.force_recover if recover else actions.check)(self.actor, self.stack.row)
            self.run(crash)
            assert self.cloud.writes() == []
            assert {r.id: r.attributes for r in self.stack.records() if r.container} == outputs

    @alive
    @rule(which=index, unhealthy=st.booleans())
    def mark(self, which, unhealthy):
        self.run()
        if path := _pick(sorted(self.stack.ids()), which):
            self.stack.mark(path, unhealthy=unhealthy)
            self.anchors.spoiled |= {record.physical_id for record in self.stack.records() if record.marked}

    @alive
    @rule(which=index)
    def repair(self, which):
        self.run()
        diagnosis = diagnose(self.actor, self.stack.row)
        assert diagnosis.sound or diagnosis.offers
        # Skipping and relinking hand things to a person, who is not modelled.
        if offer := _pick([o for o in diagnosis.offers if o.request.name not in ("skip", "relink")], which):
            if offer.request.name == "mark-unhealthy":
                self.anchors.spoiled |= {self.stack.ids().get(path) for path in offer.request.paths}
            make_repair(self.actor, self.stack.row, offer.request, "a test")
            self.run()

    @alive
    @rule(crash=crashes, leave=st.booleans(), really=st.integers(0, 3))
    def delete(self, crash, leave, really):
        if really == 3:
            changes.delete_stack(self.actor, self.stack.row)
            self.run(crash, finish=not (crash and leave))

    @rule(which=index)
    def add_stray_port(self, which):
        if network := _pick(self.owned("OS::Neutron::Net"), which):
            self.unseen = True
            answer = self.cloud.request("POST", self.cloud.path("port"), {"port": {"network_id": network}})
            self.strays += [answer.body["port"]["id"]] if answer.status == 201 else []

    @rule(what=st.sampled_from(["server", "port", "volume", "network", "break", "rename"]), which=index)
    def tamper(self, what, which):
        kind = {"break": "server", "rename": "network"}.get(what, what)
        type_name = {"server": "Nova::Server", "port": "Neutron::Port", "volume": "Cinder::Volume"}.get(kind)
        target = _pick(self.owned(f"OS::{type_name or 'Neutron::Net'}"), which)
        if not target or not self.cloud.get(kind, target):
            return
        self.unseen = True
        if what == "break":
            self.cloud.tamper("server", target, status="ERROR")
            self.anchors.spoiled.add(target)
        elif what == "rename":
            self.cloud.change("network", target, name="edited")
        else:
            self.cloud.request("DELETE", self.cloud.path(kind, target), admin=True)

    @rule(
        method=st.sampled_from(["POST", "POST", "PUT", "DELETE", "DELETE", "GET"]),
        collection=st.sampled_from(COLLECTIONS),
        effect=st.sampled_from([{"status": 403}, {"status": 503}, {"effect": "lose_reply"}]),
        count=st.sampled_from([1, 2, None]),
    )
    def inject_fault(self, method, collection, effect, count):
        self.unseen = True
        self.cloud.fault(method, f"/{collection}*", **effect, count=count)

    @rule()
    def clear_faults(self):
        self.cloud.clear_faults()

    def teardown(self):
        try:
            if self.stack.id:
                self.prove_the_way_out()
        finally:
            connection.execute_wrappers.remove(self.stack.notice)
            self.cloud.wipe()
            Stack.objects.filter(id=self.stack.id).delete()

    def mend(self):
        self.cloud.clear_faults()
        for port in self.strays:
            self.cloud.request("DELETE", self.cloud.path("port", port))

    def existing(self):
        things = itertools.chain(*self.cloud.everything().values())
        return {*things, *SoftwareDeployment.objects.values_list("id", flat=True)}

    def prove_the_way_out(self):
        self.mend()
        if not self.stack.row.deleted_at:
            design = self.design.changed(self.last_changes)
            self.previewed_update(design, converge=True)
            assert_cloud_matches(design, self.stack.ids(), self.cloud)
            self.cloud.clear_calls()
            self.start_update(design, False, changes.Options(converge=True))
            assert (self.stack.finish(), self.cloud.writes()) == ("UPDATE_COMPLETE", [])
            assert self.stack.delete() == "DELETE_COMPLETE", self.stack.reason
        assert self.cloud.everything() == {}
        stored = (
            model.objects.filter(project=self.actor.project) for model in (Leftover, SoftwareConfig, SoftwareDeployment)
        )
        assert not any(rows.exists() for rows in stored)

    def previewed_update(self, design, converge):
        stack, existed = self.stack, self.existing()
        preview = previews.preview_update(self.actor, stack.row, design.source(), converge=converge)
        operation = self.start_update(design, False, changes.Options(False, converge=converge, confirmed=preview))
        self.revisions[operation.revision.number] = design
        assert stack.finish() == "UPDATE_COMPLETE", stack.reason
        acted = set(operation.events.filter(status="IN_PROGRESS", container=False).values_list("path", flat=True))
        shown = {step.path for step in preview.steps if step.action is not Action.KEEP}
        assert acted - {""} <= shown, preview.changes
        self.anchors.assert_kept(design, stack.ids(), existed)
        self.anchors.remember(design, stack.ids())

    def start_update(self, design, failing, options):
        if self.stack.row.full_status == "DELETE_IN_PROGRESS":  # an update is refused until the delete is cancelled
            changes.cancel(self.actor, self.stack.row, rollback=False)
        return changes.update_stack(self.actor, self.stack.row, design.source(failing), options)

    def run(self, crash=None, finish=True):
        if crash:
            with crashing(*crash), contextlib.suppress(Crash):
                process_stack(self.stack.id)
            Stack.objects.filter(id=self.stack.id).update(lease_until=0)
        if not finish:
            return
        self.stack.finish()
        row = self.stack.row
        assert all(cause.kind != "Internal" for cause in row.operation.causes), row.reason
        last = row.operations.order_by("id").last()
        if last.revision and last.outcome == "succeeded" and (design := self.revisions.get(last.revision.number)):
            self.anchors.remember(design, self.stack.ids())

    def owned(self, implementation):
        records = sorted(self.stack.records(), key=lambda record: record.path)
        return [r.physical_id for r in records if r.implementation == implementation and r.physical_id]


def _pick(items, which):
    return items[which % len(items)] if items else None


def crashing(number, after):
    commit, count = Lease._commit, itertools.count(1)

    @contextlib.contextmanager
    def dying(lease, lease_until):
        dies = next(count) == number
        with commit(lease, lease_until):
            yield
            if dies and not after:
                raise Crash
        if dies:
            raise Crash

    return mock.patch.object(Lease, "_commit", dying)
