"""A project on a cloud, with a worker for all its stacks, and guests and people who answer what waits for them."""

import contextlib
import time

from stacks.engine.state.declarations import declaration_of
from stacks.engine.task import process_stack
from stacks.models import Operation, Role, Stack, StoredRecord
from stacks.operations.access import Actor
from stacks.operations.maintenance.invariants import check_invariants
from stacks.operations.stacks import changes, signals
from stacks.plan.record import State, Status
from tests.fixtures.stack import DrivenStack
from tests.histories.machine import Crash, crashing

MOST_SLICES = 600
SIGNAL = {"status": "SUCCESS", "id": "1", "data": "", "reason": "up"}


class Site:
    def __init__(self, cloud):
        self.cloud = cloud
        self.actor = Actor("tester", cloud.project, Role.ADMIN)
        self.stacks = Stack.objects.filter(project=cloud.project)

    @property
    def busy(self):
        return self.stacks.exclude(due_at=None).exists()

    def close(self):
        self.cloud.close()
        self.stacks.delete()

    def create(self, name, source):
        stack = DrivenStack(self.actor, name)
        options = changes.Options(timeout_minutes=None if self.cloud.faulty else 4)
        stack.id = changes.create_stack(self.actor, name, source, options).id
        return stack

    def work(self, crash=None, finish=True):
        """Works until no stack is busy. The worker may die first, at its nth commit."""
        if crash:
            with crashing(*crash), contextlib.suppress(Crash):
                self.work()
            self.stacks.update(lease_until=0)
        for _ in range(MOST_SLICES * finish):
            if not (stack := self.stacks.exclude(due_at=None).order_by("due_at").first()):
                return self._check()
            if not self._answer(stack):
                time.sleep(max(stack.due_at - time.time(), 0))
            process_stack(stack.id)
        assert not finish, "an operation does not end"
        return None

    def _answer(self, stack):
        """Clears the hooks that the stack waits at, and signals the handles that it waits on."""
        hooks = signals.waiting_hooks(stack)
        for path, hook in hooks.items():
            signals.clear_hook(self.actor, stack, path, hook)
        waiting = stack.stored_records.filter(implementation__endswith="::WaitCondition", status=Status.IN_PROGRESS)
        handles = stack.stored_records.filter(implementation__endswith="ConditionHandle", state=State.CURRENT)
        records = handles.records() if waiting.exists() else []
        for record in records:
            message = {key: SIGNAL[name] for key, name in declaration_of(record).fields.items()}
            signals.signal(self.actor, stack, record.path, message)
        return bool(hooks or records)

    def _check(self):
        for stack in self.stacks.all():
            assert not (broken := check_invariants(stack)), broken
        for operation in Operation.objects.filter(stack__project=self.cloud.project, outcome="failed"):
            assert all(cause.kind != "Internal" for cause in operation.causes), operation.summary

    def records(self, stack):
        """Returns a stack's records, and those of an OS::Heat::Stack in it as if that were nested."""
        found = []
        for record in StoredRecord.objects.filter(stack_id=stack.id).records():
            found.append(record)
            if record.implementation == "OS::Heat::Stack":
                inner = StoredRecord.objects.filter(stack_id=record.physical_id).records()
                state = {} if record.state is State.CURRENT else {"state": record.state}
                found += [each.but(path=f"{record.path}/{each.path}", **state) for each in inner]
        return found

    def labels(self, stack):
        """Returns the path of each thing by its id. An attachment's id is its volume's, so the first record wins."""
        records = sorted(self.records(stack), key=lambda r: bool(getattr(declaration_of(r), "goes_with", ())))
        return {record.physical_id: _unnumbered(record) for record in reversed(records)}


def _unnumbered(record):
    """A member's name depends on what its group has been through."""
    above = record.path.split("/")[:-1]
    return "/".join([*above, "member"]) if above and above[-1].startswith(("subject", "group")) else record.path
