"""Reads one stack from Heat and works out the plan for it, stopping at the first stage that refuses."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from resources.contract import CloudError
from resources.values import Values
from stacks.engine.evaluate.programs import load_program
from stacks.engine.lifecycle.start import Target, identity_of
from stacks.engine.runtime.scheduler import InRequest
from stacks.engine.state.declarations import lives_outside
from stacks.hot import Invalid, Program, Source, validate
from stacks.models import OperationKind, Stack, StoredRecord
from stacks.operations.access import Actor
from stacks.operations.errors import Conflict
from stacks.operations.importing import findings
from stacks.operations.importing.discovery import Discovered, HeatStackNode, discoveries, unfinished_change
from stacks.operations.importing.heat import heat_for
from stacks.operations.importing.plan import Gap, ImportPlan, ImportRequest
from stacks.operations.importing.software import Software
from stacks.operations.importing.sources import read_source, without_types
from stacks.operations.importing.survey import Survey
from stacks.operations.stacks.changes import Options, apply_options, new_stack
from stacks.operations.stacks.ownership import require_unowned
from stacks.operations.templates.sources import with_nested_stacks
from stacks.plan.cause import Cause
from stacks.plan.record import Record, State

FAILED_AS = {"CREATE": OperationKind.CREATE, "DELETE": OperationKind.DELETE}
NO_WAY_BACK = (
    "Heat does not give out the template that last worked. To go back, update the stack with your copy of it: "
    "what still exists is used again."
)


class Inquiry:
    def __init__(self, actor: Actor, request: ImportRequest) -> None:
        self.request, self.heat = request, heat_for(actor, request.url)
        self.listed = self.heat.stack(request.stack)
        self.address = ("stacks", self.listed.name, self.listed.id)
        self.stack = _with_id(new_stack(actor, request.name or self.listed.name), self.listed.id)
        self.so_far = ImportPlan(self.listed, self.stack.name)
        self.reason = ""  # Heat's, for the stack's status
        self.left: tuple[str, ...] = ()  # the unsupported types that are switched off

    def plan(self) -> tuple[ImportPlan, Survey | None]:
        if refusals := [*conflicts(self.stack, ()), *self._busy()]:
            return self._refused(refusals)
        reading = read_source(self.heat, self.address, self.request.hidden)
        self.so_far = replace(self.so_far, hidden=reading.hidden)
        if missing := [name for name in reading.hidden if name not in self.request.hidden]:
            return self._refused([f"Heat hides these parameters, so give their values: {', '.join(missing)}."])
        try:
            survey, seen = self._survey(with_nested_stacks(reading.source))
        except Invalid as invalid:
            return self._refused(map(str, invalid.problems))
        plan = self._concluded(survey, seen)
        gaps = [*self._stack_gaps(plan, sinks=reading.had_event_sinks), *findings.gaps(survey, seen, self.left)]
        if self.heat.stack(self.listed.id) != self.listed:
            raise Conflict(f"Stack {self.listed.name} changed in Heat while it was being read. Try again.")
        return replace(plan, gaps=tuple(gaps)), survey

    def _refused(self, refusals: Iterable[str]) -> tuple[ImportPlan, None]:
        return replace(self.so_far, refusals=tuple(refusals)), None

    def _busy(self) -> Iterator[str]:
        if self.listed.status.endswith("IN_PROGRESS") and not self.request.stuck:
            yield f"It is {self.listed.status} in Heat. Wait for the end, or say that it is stuck."

    def _survey(self, source: Source) -> tuple[Survey, list[Discovered]]:
        program = load_program(source)
        root = HeatStackNode(self.listed.name, self.listed.id, program.registry)
        unfinished = unfinished_change(self.heat, root, self.listed.status)
        self.so_far, sound = (
            replace(self.so_far, failed_as=FAILED_AS.get(unfinished, OperationKind.UPDATE)),
            not unfinished,
        )
        seen = discoveries(self.heat, root, sound=sound, left=self.left)
        # Not against the cloud: an image that a server was booted from need not exist any longer.
        if errors := [p for p in validate(program, identity_of(self.stack)).problems if not p.warning]:
            if self.left or not (unsupported := _unsupported(program, seen)):
                raise Invalid(errors)
            self.so_far = replace(self.so_far, unsupported=unsupported)
            if not self.request.leave_unsupported:
                raise Invalid(errors)
            self.left = unsupported
            return self._survey(without_types(source, unsupported))
        self._apply_settings(self.heat.get(*self.address, key="stack", resolve_outputs=False), sound=sound)
        target = Target(program, program.root(identity_of(self.stack)))
        typed = {name: self.request.hidden[name] for name in self.so_far.hidden}
        return Survey(self.stack, target, seen, Software(self.heat), sound=sound, typed=typed), seen

    def _apply_settings(self, shown: Values, *, sound: bool) -> None:
        rolls_back = sound and not shown.get("disable_rollback", True)
        apply_options(self.stack, Options(rolls_back, shown.get("timeout_mins"), shown.get("tags") or ()))
        self.stack.suspended = self.listed.status.startswith("SUSPEND") or self.listed.status == "RESUME_FAILED"
        self.reason = " ".join(str(shown.get("stack_status_reason") or "").split())

    def _concluded(self, survey: Survey, seen: list[Discovered]) -> ImportPlan:
        causes: list[Cause] = []

        async def surveying() -> None:
            await survey.carry_out()
            causes.extend(await findings.causes(survey, seen))

        survey.run.scheduler.run(surveying(), InRequest())
        records = tuple(findings.records(survey))
        never_made = tuple(findings.never_made(survey))
        if not causes and (not survey.sound or never_made or any(r.state is not State.CURRENT for r in records)):
            said = f"Heat left it {self.listed.status}, apart from its template: {self.reason}"
            causes.append(Cause("", self.so_far.failed_as.upper(), survey.run.scrub(said)))
        refusals = (*findings.refusals(survey), *conflicts(self.stack, records))
        return replace(self.so_far, refusals=refusals, records=records, never_made=never_made, causes=tuple(causes))

    def _stack_gaps(self, plan: ImportPlan, *, sinks: bool) -> Iterator[Gap]:
        if plan.causes and plan.failed_as is not OperationKind.CREATE:
            yield Gap("", NO_WAY_BACK)
        if sinks:
            yield Gap("", "Its event_sinks are dropped. Read events through the API.")
        if (self.stack.id, self.stack.name) != (self.listed.id, self.listed.name):
            yield Gap("", "It gets another name or id, so what was made from OS::stack_name or OS::stack_id drifts.")
        try:
            snapshots = self.heat.get(*self.address, "snapshots", key="snapshots")
        except CloudError:  # a policy may keep them from this user
            return
        if snapshots:
            yield Gap("", f"Its {len(snapshots)} snapshot(s) stay in Heat, which deletes them with its stack.")


def conflicts(stack: Stack, records: Iterable[Record]) -> Iterator[str]:
    """Yields why the import would clash with what is here: the same id or name, or a thing that a stack owns."""
    live = Stack.objects.live()
    if twin := live.filter(id=stack.id).first():
        where = f"as {twin.name}" if twin.project_id == stack.project_id else "in another project"
        yield f"It is here already, {where}."
    elif live.filter(project=stack.project, name=stack.name).exists():
        yield f"Another stack here is named {stack.name}. Give this one another name."
    for record in records:
        if record.container and StoredRecord.objects.filter(id=record.id).exists():
            yield f"{record.path}: the nested stack {record.id} is part of a stack that is here already."
        try:
            if lives_outside(record):
                require_unowned(stack.project, record.physical_id, record.implementation)
        except Conflict as owned:
            yield f"{record.path}: {owned}"


def _with_id(stack: Stack, heats: str) -> Stack:
    """Gives the stack Heat's id, which templates may have put into things.

    If a stack with that id was abandoned here, its history goes on. If that was in another project, the id stays new.
    """
    earlier = Stack.objects.filter(id=heats).first()
    if earlier and earlier.deleted_at and earlier.project_id != stack.project_id:
        return stack
    stack.id = heats
    for name in ("created_at", "version", "fence", "wakeups") if earlier else ():
        setattr(stack, name, getattr(earlier, name))
    return stack


def _unsupported(program: Program, seen: list[Discovered]) -> tuple[str, ...]:
    registry = program.registry
    written = [(name, r.type_name) for template in program.templates() for name, r in template.resources.items()]
    written += [("", discovered.type_name) for discovered in seen if not (discovered.kind or discovered.container)]
    unknown = {type_name for name, type_name in written if not registry.resolve(type_name, registry.entries(name))}
    return tuple(sorted(filter(None, unknown)))
