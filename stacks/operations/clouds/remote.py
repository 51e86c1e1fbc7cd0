"""How OS::Heat::Stack makes its stack: here, in the project's own region, or else through an API."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from resources.contract import Cloud, Effect, Failure, Impact, NotFound, Orchestration, Undecided, Unreachable
from resources.contract.orchestration import OtherCloud, StackState
from resources.values import Values, has_unknown
from stacks.engine.evaluate.programs import limits, load_program
from stacks.engine.lifecycle.preview import preview_operation
from stacks.engine.lifecycle.start import Target, identity_of
from stacks.engine.runtime.clouds import Caller, calling_as, cloud_for
from stacks.engine.runtime.errors import WouldStop
from stacks.engine.state.job import ASKING_STACK
from stacks.hot import Program, Source
from stacks.hot.evaluate.asker import Asker, asking
from stacks.hot.parse.documents import parse_document
from stacks.models import Operation, OperationKind, Role, Stack
from stacks.operations.access import Actor, Clearance
from stacks.operations.clouds.other_clouds import other_cloud
from stacks.operations.clouds.regions import cloud_in, inherited
from stacks.operations.clouds.remote_effects import (
    DOUBT,
    heat_effects,
    in_region,
    planned_effects,
    removal_effects,
    stop_in,
)
from stacks.operations.clouds.remote_limits import require_room
from stacks.operations.errors import Refusal
from stacks.operations.stacks import actions, changes
from stacks.operations.stacks.locking import locked
from stacks.operations.stacks.previews import plan_data, preview_stored
from stacks.operations.stacks.protection import delete_refusal

PARTS = ("template", "files", "environment")


def orchestration(
    asker: Stack, region: str, caller: Caller | None, previewed: Program | None = None, other: OtherCloud | None = None
) -> Orchestration:
    """Return the service of a region. In a preview, `previewed` stands in for the asking stack's stored revision."""
    with calling_as(caller):
        project = asker.project
        cloud = other_cloud(other, region or cloud_for(project).region) if other else cloud_in(project, region)
    return Elsewhere(asker, cloud, previewed) if cloud else Here(asker, caller, previewed)


@dataclass(frozen=True)
class Here:
    asker: Stack
    caller: Caller | None
    previewed: Program | None = None

    def create(self, name: str, template: str, parameters: Values, timeout: int | None) -> str:
        require_room(self.asker)
        with self._acting() as actor:
            source = _source(self.asker, template, parameters)
            return changes.create_stack(actor, name, source, changes.Options(timeout_minutes=timeout)).id

    def update(self, stack_id: str, template: str, parameters: Values, timeout: int | None) -> None:
        with self._acting() as actor:
            options = changes.Options(timeout_minutes=timeout or 0)
            changes.update_stack(actor, self._stack(stack_id), _source(self.asker, template, parameters), options)

    def act(self, stack_id: str, action: str) -> None:
        with self._acting() as actor:
            if action == "delete":
                changes.delete_stack(actor, self._stack(stack_id))
            elif action == "cancel_without_rollback":
                self._cancel(actor, self._stack(stack_id))
            else:
                (actions.suspend if action == "suspend" else actions.resume)(actor, self._stack(stack_id))

    def update_effects(self, stack_id: str, template: str, parameters: Values) -> list[Effect]:
        stack = self._stack(stack_id)
        with self._acting() as actor:
            try:
                update = Operation(kind=OperationKind.UPDATE, actor=actor.name)
                steps = plan_data(preview_operation(stack, self._target(stack, template, parameters), update))["steps"]
            except Undecided:
                return [replace(effect, detail=effect.detail + DOUBT) for effect in self._all_that_can_go(stack)]
        # An update still tries: it has more patience with the cloud than a preview, and the stack has its own gate.
        if self.previewed and (stop := stop_in(steps)):
            raise WouldStop(f"Stack {stack.name} {stop}", planned_effects(steps))
        return list(planned_effects(steps))

    def delete_effects(self, stack_id: str) -> list[Effect]:
        stack = self._stack(stack_id)
        if refusal := delete_refusal(stack):
            raise Failure(refusal)
        snapshots = [Effect(Impact.LOSES_DATA, "its stack's snapshots are deleted")] if stack.snapshots.exists() else []
        with self._acting():
            return [*self._all_that_can_go(stack), *snapshots]

    def show(self, stack_id: str) -> StackState:
        stack = self._stack(stack_id)
        outputs = {name: output["value"] for name, output in stack.outputs.items()}
        return StackState(stack.id, stack.name, stack.action, stack.status, stack.reason, outputs)

    def named(self, name: str) -> list[str]:
        return list(Stack.objects.live().filter(project=self.asker.project, name=name).values_list("id", flat=True))

    def _stack(self, stack_id: str) -> Stack:
        if stack := Stack.objects.live().filter(project=self.asker.project, id=stack_id).first():
            return stack
        raise NotFound(f"There is no stack {stack_id}.", status=404)

    def _target(self, stack: Stack, template: str, parameters: Values) -> Target:
        """Return what an update would aim at. Raises `Undecided` if it is not known which resources that has."""
        if not isinstance(parameters, dict) or has_unknown([template, *parameters]):
            raise Undecided
        program = load_program(_source(self.asker, template, parameters, self.previewed))
        scope = program.root(identity_of(stack))
        if stack.good_id:
            scope.check_immutable(stack.parameters)
        return Target(program, scope)

    def _all_that_can_go(self, stack: Stack) -> Iterator[Effect]:
        steps = plan_data(
            preview_stored(stack, Operation(kind=OperationKind.DELETE, actor=f"{ASKING_STACK}{self.asker.id}"))
        )["steps"]
        yield from planned_effects(steps)
        if stop := stop_in(steps):
            yield Effect(Impact.LOSES_DATA, f"more may be lost than is shown, as a delete of its stack {stop}")

    def _cancel(self, actor: Actor, stack: Stack) -> None:
        """Cancel the running operation, unless a person started it."""
        with locked(actor, stack) as fresh:
            running = fresh.operation if fresh.busy else None
            if running and running.actor == actor.name and running.kind != OperationKind.CANCEL:
                changes.cancel(actor, fresh, rollback=False)

    @contextmanager
    def _acting(self) -> Iterator[Actor]:
        try:
            with calling_as(self.caller), asking(Asker(self.asker.project_id)):
                name = f"{ASKING_STACK}{self.asker.id}"
                yield Actor(name, self.asker.project, Role.OPERATOR, clearance=Clearance(parent=True))
        except Refusal as refusal:
            raise Failure(str(refusal)) from None


@dataclass(frozen=True)
class Elsewhere:
    asker: Stack
    cloud: Cloud
    previewed: Program | None = None

    def create(self, name: str, template: str, parameters: Values, timeout: int | None) -> str:
        body = {"stack_name": name, **self._body(template, parameters, timeout)}
        return str(self._call("POST", "/stacks", body)["stack"]["id"])

    def update(self, stack_id: str, template: str, parameters: Values, timeout: int | None) -> None:
        self._call("PUT", self._address(stack_id), self._body(template, parameters, timeout))

    def act(self, stack_id: str, action: str) -> None:
        if action == "delete":
            self._call("DELETE", self._address(stack_id))
        else:
            self._call("POST", f"{self._address(stack_id)}/actions", {action: None})

    def update_effects(self, stack_id: str, template: str, parameters: Values) -> list[Effect]:
        address = self._address(stack_id)
        if has_unknown([template, parameters]):
            effects = removal_effects(self._resources(address), f"it may go{DOUBT}")
        else:
            effects = self._update_effects(address, self._body(template, parameters, None))
        return in_region(effects, self.cloud.region)

    def delete_effects(self, stack_id: str) -> list[Effect]:
        rows = self._resources(self._address(stack_id))
        return in_region(removal_effects(rows, "it is deleted, unless it is to be retained"), self.cloud.region)

    def show(self, stack_id: str) -> StackState:
        stack = self._call("GET", self._address(stack_id))["stack"]
        action, _, status = stack["stack_status"].partition("_")
        outputs = {output["output_key"]: output["output_value"] for output in stack.get("outputs", ())}
        return StackState(stack_id, stack["stack_name"], action, status, stack["stack_status_reason"], outputs)

    def named(self, name: str) -> list[str]:
        return [row["id"] for row in self.cloud.rows("orchestration", "/stacks", "stacks", {"name": name})]

    def _update_effects(self, address: str, body: Values) -> Iterator[Effect]:
        """Ask the region for a preview. Its stack has no gate of ours, so what the answer leaves open may be lost."""
        try:
            answer = self.cloud.call("orchestration", "PUT", f"{address}/preview", body, params={"show_nested": "true"})
        except Unreachable:
            return removal_effects(self._resources(address), "it may go, as its region gave no preview")
        steps = answer.get("plan", {}).get("steps", ())
        if stop := stop_in(steps):
            at_risk = removal_effects(self._resources(address), f"it may go, as its stack's preview {stop}")
            if self.previewed:
                raise WouldStop(f"The stack in {self.cloud.region} {stop}", in_region(at_risk, self.cloud.region))
            return at_risk
        if steps and "effects" in steps[0]:
            return planned_effects(steps)
        rows = self._resources(address)
        if self._already_has(address, body):
            # Heat's preview lists as replaced all that refers to another resource, even if nothing has changed.
            failed = (row for row in rows if row["resource_status"].endswith("FAILED"))
            return removal_effects(failed, "Heat may replace it, as it has failed")
        return heat_effects(answer["resource_changes"], rows)

    def _already_has(self, address: str, body: Values) -> bool:
        """True if the stack's last operation completed, with the template, files and environment of this body."""
        status = self._call("GET", address)["stack"]["stack_status"]
        template, files, environment = (self._call("GET", f"{address}/{part}") for part in PARTS)
        # Heat adds an entry for each file that is used as a type, which maps the file to itself.
        entries = environment["resource_registry"].items()
        environment["resource_registry"] = {name: to for name, to in entries if name not in ("resources", to)}
        wanted = {**body["environment"], "parameters": body["parameters"]}
        return bool(
            status.endswith("COMPLETE")
            and (template, files) == (parse_document(body["template"], "template", limits()), body["files"])
            and all(environment[section] == values for section, values in wanted.items())
        )

    def _resources(self, address: str) -> list[dict[str, Any]]:
        return self.cloud.rows("orchestration", f"{address}/resources", "resources", {"nested_depth": limits().levels})

    def _address(self, stack_id: str) -> str:
        for row in self.cloud.rows("orchestration", "/stacks", "stacks", {"id": stack_id}):
            return f"/stacks/{row['stack_name']}/{stack_id}"
        raise NotFound(f"There is no stack {stack_id}.", status=404)

    def _body(self, template: str, parameters: Values, timeout: int | None) -> dict[str, Any]:
        source = _source(self.asker, template, parameters, self.previewed)
        body = {name: getattr(source, name) for name in ("template", "files", "environment", "parameters")}
        return body | {"disable_rollback": True, "timeout_mins": timeout}

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        return self.cloud.call("orchestration", method, path, body)


def _source(asker: Stack, template: str, parameters: Values, previewed: Program | None = None) -> Source:
    if previewed:
        return inherited(previewed, template, parameters)
    revision = Stack.objects.get(id=asker.id).revision
    if revision is None:
        raise Failure(f"Stack {asker.name} has no revision.")
    return inherited(load_program(revision.source()), template, parameters)
