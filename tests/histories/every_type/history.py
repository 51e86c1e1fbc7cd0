"""A stack in the course of a history. Every operation on it runs with the oracle looking on."""

import contextlib
import random

from stacks.hot import Invalid
from stacks.models import CHANGES
from stacks.operations.errors import Conflict
from stacks.operations.repairs import diagnose, make_repair, propose
from stacks.operations.stacks import actions, changes, previews
from stacks.plan.record import State
from tests.histories.every_type import oracle
from tests.histories.every_type.design import Design
from tests.histories.every_type.events import BEFORE_THE_CREATE
from tests.histories.every_type.faults import Faults
from tests.histories.every_type.retention import Retention
from tests.histories.every_type.site import Site
from tests.histories.every_type.twins import assert_alike


class History:
    """`twin` tells what a design must come to."""

    def __init__(self, case, first, cloud, twin):
        self.case, self.design, self.cloud, self.twin = case, first, cloud, twin
        self.site, self.data, self.anchors = Site(cloud), oracle.Data(cloud), oracle.Anchors()
        self.actor, self.faults = self.site.actor, Faults(cloud.operator) if cloud.faulty else None
        self.retention = Retention(self.actor)
        self.story, self.revisions = [], {1: first}
        self.stack = self.other = self.snapshot = self.chance = None
        self.unseen = False  # the cloud may differ from the records in a way that no preview could know
        self.harmed = False  # somebody or something has changed or broken a thing, which a mere refusal does not
        self.restored = self.lacked_subnet = False

    def live(self, events):
        try:
            self.tell(f"create{self.design.told(Design())}")
            self.stack = self.site.create("web", self.site.source_of(self.design))
            if events[0].happen not in BEFORE_THE_CREATE:
                self.run()
                assert self.stack.row.full_status == "CREATE_COMPLETE", self.stack.reason
            for event in events:
                self.chance = random.Random(event.seed)
                if event is events[-1] or not self.stack.row.deleted_at:
                    event.happen(self, event.design)
                if event.happen in BEFORE_THE_CREATE:
                    self.run()
        finally:
            if not self.cloud.faulty:
                self._clear_away()
            self.site.close()
            self.site.stacks.delete()  # the same history would make the same ids again

    def _clear_away(self):
        """Leaves nothing on a real cloud after a history that failed."""
        self.site.stacks.update(protected=[])
        for row in self.site.stacks.filter(deleted_at=None, name__in=["web", "other"]).order_by("name"):
            with contextlib.suppress(AssertionError):
                changes.delete_stack(self.actor, row)
                self.site.work()

    def tell(self, line):
        self.story.append(line)

    @property
    def calm(self):
        """True if a preview can know all that the apply will meet."""
        return not self.unseen and not self.site.busy

    @property
    def cannot_go_back(self):
        """True once a rollback has said that a value stays, as a volume's size does."""
        return self.stack.row.operations.filter(summary__contains="stays as it is").exists()

    def at_rest(self):
        self.run()
        row = self.stack.row
        return self.calm and row.good and not row.deleted_at and diagnose(self.actor, row).sound

    def records(self):
        return self.site.records(self.stack)

    def pick(self, wanted=lambda record: True):
        self.run()
        records = [r for r in self.stack.records() if r.state is State.CURRENT and not r.container and wanted(r)]
        return self.chance.choice(sorted(records, key=lambda record: record.path)) if records else None

    def update(self, design, converge=False, leave=False):
        """One update in five is not confirmed, as through Heat's API."""
        row, source, calm = self.stack.row, self.site.source_of(design), self.calm and not leave
        confirming = not calm or self.chance.random() < 0.8
        self.tell(f"update{', converging' * converge}{', unconfirmed' * (not confirming)}{design.told(self.design)}")
        self.design, before = design, self.stack.records()
        try:
            preview = previews.preview_update(self.actor, row, source, converge=converge)
            options = changes.Options(False, converge=converge, confirmed=preview if confirming else None)
            operation = changes.update_stack(self.actor, row, source, options)
        except (Invalid, Conflict) as refusal:
            assert not calm, f"a valid template was refused: {refusal}"
            return self.tell(f"  refused: {refusal}")
        self.revisions[operation.revision.number] = design
        return self._carry_out(preview, operation, before, calm, leave)

    def make(self, request, prefix="", row=None):
        """Previews and confirms a repair. `row` is that of an OS::Heat::Stack, if the repair is made there."""
        self.tell(f"{prefix}{request.name} {' '.join(request.paths)}{request.revision or ''}")
        row, calm, before = row or self.stack.row, self.calm, self.stack.records()
        if request.name == "mark-unhealthy":
            self.anchors.give_up()
        try:
            proposal = propose(self.actor, row, request, "a test")
            operation = make_repair(self.actor, row, request, "a test", checksum=proposal.losses_checksum)
        except (Invalid, Conflict) as refusal:
            return self.tell(f"  refused: {refusal}")
        return self._carry_out(proposal.preview, operation, before, calm) if proposal.preview else self.run()

    def act(self, action):
        self.run()
        if self.stack.row.deleted_at:
            return None
        self.tell(action.__name__)
        answer = action(self.actor, self.stack.row)
        self.run()
        return answer

    def _carry_out(self, preview, operation, before, calm, leave=False):
        self.data.shown(preview)
        self.anchors.shown(preview)
        self.retention.shown(preview)
        shown = (f"{s.action}{'?' * (not s.certain)} {s.path}" for s in preview.changes if not s.container)
        self.tell(f"  preview: {', '.join(shown)}")
        crashing = leave or self.chance.random() < 0.2
        self.run((self.chance.randint(1, 14), self.chance.random() < 0.5) if crashing else None, finish=not leave)
        operation.refresh_from_db()
        if leave or (self.other and operation.causes):  # the other stack may be in the way
            return
        after = self.stack.records()
        if calm:
            oracle.assert_as_previewed(preview, operation, before, after)
        elif self.harmed or self.cloud.project.leftovers.exists():
            return
        if not (operation.causes or self.stack.row.deleted_at or any(record.unhealthy for record in after)):
            self.assert_like_twin()

    def run(self, crash=None, finish=True):
        if not self.site.busy:
            return
        self.site.work(crash, finish)
        row, records = self.stack.row, self.records()
        self.tell(f"  {f'crash {crash}, ' if crash else ''}{row.full_status} {row.reason * (row.status == 'FAILED')}")
        self.data.assert_kept(records)
        self.retention.assert_kept(records, self.harmed)
        if self.site.busy:
            return
        if not (self.faults and self.faults.ever):
            oracle.assert_nothing_hung(self.stack.causes)
        self.delete_what_was_retained()
        self.anchors.assert_kept(row, records, list(self.revisions.values()))
        if row.full_status == "RESTORE_COMPLETE":
            self.data.assert_restored(row.operation.id, self.stack.ids())
        if all(record.made or record.container for record in records) and not (self.faults and self.faults.rules):
            self.cloud.settle()
            self.data.assert_kept(records)
            self.data.write()
            self.data.protect(records, row.protected)
        if self.other and self.calm and self.other.row.status == "COMPLETE":
            actions.check(self.actor, self.other.row)
            self.site.work()
            gone = [cause.text for cause in self.other.causes if cause.kind == "Missing"]
            assert not gone, f"the other stack has lost a thing: {gone}"

    def delete_what_was_retained(self):
        retains = any(each.retained for design in self.revisions.values() for each in design.resources.values())
        if retains and self.retention.delete_leftovers():
            self.tell("  an admin deletes what was retained")
            self.data.vanished()

    def assert_sound(self, after):
        actions.check(self.actor, self.stack.row)
        self.site.work()
        assert self.stack.row.status == "COMPLETE", f"after {after}, a check finds: {self.stack.reason}"

    def assert_like_twin(self):
        good = self.stack.row.good
        if good and not (self.other or self.restored or self.cannot_go_back or self._only_declared(good)):
            design = self.revisions[good.number]
            self.cloud.settle()
            labels, earlier = self.site.labels(self.stack), self.revisions.values()
            assert_alike(self.twin(design), self.cloud, labels, design, earlier, self.lacked_subnet)

    def _only_declared(self, revision):
        """True if a force revert made the revision current, which leaves what differs until the next update."""
        last = self.stack.row.operations.filter(kind__in=CHANGES).latest("id")
        return last.revision_id != revision.id or last.outcome != "succeeded"
