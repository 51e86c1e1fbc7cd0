"""A project on a cloud, with a worker for all its stacks, and guests and people who answer what waits for them."""

import contextlib
import time

from django.db import connection

from stacks.engine.state.declarations import declaration_of
from stacks.engine.task import process_stack
from stacks.models import Operation, Role, Stack, records_of
from stacks.operations.access import Actor
from stacks.operations.maintenance.invariants import check_invariants
from stacks.operations.stacks import changes, signals
from stacks.plan.record import State, Status
from tests.fixtures.stack import DrivenStack
from tests.histories.machine import Crash, crashing
from tests.histories.shortcuts import Memory

MOST_SLICES = 600
WAITS = ("::WaitCondition", "::SwiftSignal")
SIGNAL = {"status": "SUCCESS", "id": "1", "data": "", "reason": "up"}


class Site:
    def __init__(self, cloud):
        self.cloud, self.memory = cloud, Memory()
        connection.execute_wrappers.append(self.memory.notice)
        self.actor = Actor("tester", cloud.project, Role.ADMIN)
        self.may_wait_for_people = False  # looking for hooks and handles before every slice is costly
        self.stacks = Stack.objects.filter(project=cloud.project)

    def rows(self):
        query = "SELECT * FROM stacks_stack WHERE project_id = %s"
        return self.memory.once("rows", lambda: list(Stack.objects.raw(query, [self.cloud.project.id])))

    @property
    def busy(self):
        """The stacks that have work to do, the most urgent first."""
        return sorted((row for row in self.rows() if row.due_at is not None), key=lambda row: row.due_at)

    def close(self):
        self.cloud.close()
        connection.execute_wrappers.remove(self.memory.notice)

    def source_of(self, design, suffix="", outside=None):
        resources = design.resources.values()
        self.may_wait_for_people |= any(each.hook or each.type_name.endswith("Handle") for each in resources)
        return design.source(self.cloud.suffix + suffix, outside)

    def create(self, name, source):
        stack = _Stack(self, name)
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
            if not self.busy:
                return self._check()
            stack = self.busy[0]
            if not self._answer(stack):
                time.sleep(max(stack.due_at - time.time(), 0))
            process_stack(stack.id)
        assert not finish, "an operation does not end"
        return None

    def _answer(self, stack):
        """Clears the hooks that the stack waits at, and signals the handles that it waits on."""
        if not self.may_wait_for_people:
            return False
        hooks = signals.waiting_hooks(stack)
        for path, hook in hooks.items():
            signals.clear_hook(self.actor, stack, path, hook)
        records = self.records_of(stack.id) if stack.operation.started_at else []
        waiting = any(r.implementation.endswith(WAITS) and r.status is Status.IN_PROGRESS for r in records)
        records = [r for r in records if r.implementation.endswith("Handle") and r.state is State.CURRENT]
        records *= waiting
        for record in records:
            message = {key: SIGNAL[name] for key, name in declaration_of(record).fields.items()}
            signals.signal(self.actor, stack, record.path, message)
        return bool(hooks or records)

    def _check(self):
        for stack in self.rows():
            assert not (broken := check_invariants(stack)), broken
        query = "SELECT o.* FROM stacks_operation o JOIN stacks_stack s ON s.id = o.stack_id WHERE s.project_id = %s"
        for operation in Operation.objects.raw(f"{query} AND o.outcome = 'failed'", [self.cloud.project.id]):
            assert all(cause.kind != "Internal" for cause in operation.causes), operation.summary

    def records_of(self, stack_id):
        return self.memory.once(stack_id, lambda: records_of(Stack(id=stack_id)))

    def records(self, stack):
        """Returns a stack's records, and those of an OS::Heat::Stack in it as if that were nested."""
        found = []
        for record in self.records_of(stack.id):
            found.append(record)
            if record.implementation == "OS::Heat::Stack":
                inner = self.records_of(record.physical_id)
                state = {} if record.state is State.CURRENT else {"state": record.state}
                found += [each.but(path=f"{record.path}/{each.path}", **state) for each in inner]
        return found

    def labels(self, stack):
        """Returns the path of each thing by its id. An attachment's id is its volume's, so the first record wins."""
        records = sorted(self.records(stack), key=lambda r: bool(getattr(declaration_of(r), "goes_with", ())))
        return {record.physical_id: _unnumbered(record) for record in reversed(records)}


class _Stack(DrivenStack):
    def __init__(self, site, name):
        super().__init__(site.actor, name)
        self.site = site

    @property
    def row(self):
        return next(row for row in self.site.rows() if row.id == self.id)

    def records(self):
        return self.site.records_of(self.id)


def _unnumbered(record):
    """A member's name depends on what its group has been through."""
    above = record.path.split("/")[:-1]
    return "/".join([*above, "member"]) if above and above[-1].startswith(("subject", "group")) else record.path
