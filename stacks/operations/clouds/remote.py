"""How OS::Heat::Stack makes its stack: here, in the project's own region, or else through that region's API."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from resources.contract import Cloud, Failure, NotFound, Orchestration
from resources.contract.orchestration import StackState
from resources.values import Values
from stacks.engine.evaluate.programs import load_program
from stacks.engine.runtime.clouds import Caller, calling_as
from stacks.hot import Source
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.clouds.regions import cloud_in, inherited
from stacks.operations.errors import Refusal
from stacks.operations.stacks import actions, changes

OWNER = "stack "  # and the asking stack's id
DEEPEST = 5


def orchestration(asker: Stack, region: str, caller: Caller | None) -> Orchestration:
    with calling_as(caller):
        cloud = cloud_in(asker.project, region)
    return Elsewhere(asker, cloud) if cloud else Here(asker, caller)


@dataclass(frozen=True)
class Here:
    asker: Stack
    caller: Caller | None

    def create(self, name: str, template: str, parameters: Values, timeout: int | None) -> str:
        if self._depth() >= DEEPEST:
            raise Failure(f"Stacks may make stacks at most {DEEPEST} levels deep.")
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
            else:
                (actions.suspend if action == "suspend" else actions.resume)(actor, self._stack(stack_id))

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

    def _depth(self) -> int:
        owner, depth = self.asker.owner, 0
        while owner.startswith(OWNER) and depth < DEEPEST:
            above = Stack.objects.filter(id=owner.removeprefix(OWNER)).values_list("owner", flat=True)
            owner, depth = above.first() or "", depth + 1
        return depth

    @contextmanager
    def _acting(self) -> Iterator[Actor]:
        try:
            with calling_as(self.caller):
                yield Actor(f"{OWNER}{self.asker.id}", self.asker.project, Role.OPERATOR)
        except Refusal as refusal:
            raise Failure(str(refusal)) from None


@dataclass(frozen=True)
class Elsewhere:
    asker: Stack
    cloud: Cloud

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

    def show(self, stack_id: str) -> StackState:
        stack = self._call("GET", self._address(stack_id))["stack"]
        action, _, status = stack["stack_status"].partition("_")
        outputs = {output["output_key"]: output["output_value"] for output in stack.get("outputs", ())}
        return StackState(stack_id, stack["stack_name"], action, status, stack["stack_status_reason"], outputs)

    def named(self, name: str) -> list[str]:
        return [row["id"] for row in self.cloud.rows("orchestration", "/stacks", "stacks", {"name": name})]

    def _address(self, stack_id: str) -> str:
        for row in self.cloud.rows("orchestration", "/stacks", "stacks", {"id": stack_id}):
            return f"/stacks/{row['stack_name']}/{stack_id}"
        raise NotFound(f"There is no stack {stack_id}.", status=404)

    def _body(self, template: str, parameters: Values, timeout: int | None) -> dict[str, Any]:
        source = _source(self.asker, template, parameters)
        body = {name: getattr(source, name) for name in ("template", "files", "environment", "parameters")}
        return body | {"disable_rollback": True, "timeout_mins": timeout}

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        return self.cloud.call("orchestration", method, path, body)


def _source(asker: Stack, template: str, parameters: Values) -> Source:
    revision = Stack.objects.get(id=asker.id).revision
    if revision is None:
        raise Failure(f"Stack {asker.name} has no revision.")
    return inherited(load_program(revision.source()), template, parameters)
