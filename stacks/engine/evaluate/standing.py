"""Works out outputs and attributes from a stack's records as they stand, whether or not the stack is finished.

It calls no cloud and stores nothing. What depends on a thing that has not been made is `Unknown`.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from resources.contract import Failure
from resources.heat.groups.attributes import GroupType, group_attribute
from resources.registry import all_types
from resources.values import UNKNOWN, Unknown, Values, dig, has_unknown, map_leaves, masked
from stacks.engine.evaluate.programs import limits
from stacks.engine.lifecycle.start import identity_of
from stacks.engine.runtime.secrets import Scrubber
from stacks.hot import Identity, Invalid, Output, Program, Scope
from stacks.hot.budget import Budget
from stacks.hot.evaluate.asker import Asker, asking
from stacks.models import Stack
from stacks.plan.attributes import Reads, RecordReader
from stacks.plan.paths import join, name_of, parent_of
from stacks.plan.record import Record, State, Status, shown_record
from stacks.plan.record_set import RecordSet
from stacks.plan.references import STACK_ID, reference_of

Outputs = dict[str, Output]
YAQL_SECONDS = 5.0


def stored_outputs(stack: Stack, container: Record | None) -> Outputs:
    """Return the outputs as they were when the stack, or a nested template in it, was last complete."""
    if container is None:
        return {
            n: Output(o["value"], o.get("description") or "", o.get("error") or "") for n, o in stack.outputs.items()
        }
    errors = container.output_errors
    return {n: Output(container.attributes.get(n), error=errors.get(n, "")) for n in (*container.attributes, *errors)}


class Standing:
    """One stack's records, or those in and above one container, with the templates that they were made from."""

    def __init__(self, stack: Stack, records: Iterable[Record]) -> None:
        self.stack, self.records = stack, RecordSet(records, all_types())
        self.reads: Reads = {}  # the volatile attributes that have been used
        self._scopes: dict[str, Scope | None] = {}
        self._nested: dict[tuple[str, str], Output | None] = {}
        self._budget = Budget(limits())
        self._scrub = Scrubber(lambda: [stack.parameters, [(r.values, r.attributes) for r in self.records]])

    def learn(self, attributes: dict[str, Values]) -> None:
        """Use these newer attributes, by record id, from now on."""
        for record_id, newer in attributes.items():
            self.records.change(record_id, attributes={**self.records[record_id].attributes, **newer})
        self._nested.clear()

    def outputs(self, container: Record | None) -> Outputs:
        """Return the outputs of the stack or of a container. One that cannot be worked out is as stored, or null."""
        if container and isinstance(kind := self.records.declaration_of(container), GroupType):
            return self._group_outputs(container, kind)
        stored = stored_outputs(self.stack, container)
        if (scope := self._scope(container)) is None:
            return stored
        fresh = scope.outputs(_Reader(self, container.path if container else ""))
        best = {name: self._or_stored(output, stored.get(name)) for name, output in fresh.items()}
        return {name: Output(_known(best[name].value), fresh[name].description, best[name].error) for name in fresh}

    def attributes(self, container: Record, more: Iterable[str] = ()) -> dict[str, Any]:
        """Return a container's attributes as a resource, with those that `more` names. One with no value is null."""
        kind, reader = self.records.declaration_of(container), _Reader(self, parent_of(container.path))
        found = {} if kind else {name: output.value for name, output in self.outputs(container).items()}
        for name in (*(kind.attributes if kind else ()), *more):
            found[name] = None
            with suppress(Failure):
                found[name] = _known(reader.attribute(name_of(container.path), [name]))
        return found

    def nested_output(self, container: Record, name: str) -> Output | None:
        """Return one output of a nested template, or None if it has no such output."""
        if (key := (container.id, name)) not in self._nested:
            output, scope = stored_outputs(self.stack, container).get(name), self._scope(container)
            if scope and (fresh := scope.output_named(name, _Reader(self, container.path))):
                self._budget.require_room()
                self._budget.add_values(container.path, f"output {name}", [fresh.value])
                output = self._or_stored(fresh, output)
            self._nested[key] = output
        return self._nested[key]

    def output_names(self, container: Record) -> list[str]:
        scope = self._scope(container)
        return list(scope.template.outputs if scope and scope.template else container.attributes)

    def _or_stored(self, fresh: Output, stored: Output | None) -> Output:
        if stored and (fresh.error or has_unknown(fresh.value)):
            return stored
        return Output(fresh.value, fresh.description, self._scrub(fresh.error))

    def _group_outputs(self, group: Record, kind: GroupType) -> Outputs:
        """No template declares these, so their secrets are masked."""
        above = self.records.current(parent_of(group.path))
        scope = self._scope(above) if above or not parent_of(group.path) else None
        members, outputs = _Reader(self, group.path), {}
        for name, path in kind.stack_outputs(scope.attributes_asked_of(name_of(group.path)) if scope else ()).items():
            try:
                value = group_attribute(members, path)
            except Failure as error:
                outputs[name] = Output(None, error=self._scrub(str(error)))
            else:
                outputs[name] = Output(masked(_named(value) if path[0] in ("refs", "refs_map") else _known(value)))
        return outputs

    @cached_property
    def _program(self) -> Program | None:
        """Somebody is waiting, so its yaql expressions get little time. An output that runs out of it is as stored."""
        asker, hurried = Asker(self.stack.project_id), replace(limits(), validation_seconds=YAQL_SECONDS)
        asker.deadline = time.monotonic() + YAQL_SECONDS
        with asking(asker), suppress(Invalid):
            return Program.load(self.stack.revision.source(), all_types(), hurried) if self.stack.revision else None
        return None

    def _scope(self, container: Record | None) -> Scope | None:
        """Return None for a group, and where the stack's revision does not have the template that was used."""
        if (key := container.id if container else "") not in self._scopes:
            self._scopes[key] = None
            with suppress(Invalid):
                self._scopes[key] = self._new_scope(container)
        return self._scopes[key]

    def _new_scope(self, container: Record | None) -> Scope | None:
        stack, root = self.stack, identity_of(self.stack)
        if container is None:
            return self._program.as_bound("", stack.parameters, root, None) if self._program else None
        if not (container.template and self._is_from_the_revision(container) and self._program):
            return None
        identity = Identity(container.name, container.physical_id, root.project_id, root.region)
        facade = {
            "metadata": container.metadata,
            "deletion_policy": container.deletion_policy,
            "update_policy": UNKNOWN,
        }
        return self._program.as_bound(container.template, container.values, identity, facade)

    def _is_from_the_revision(self, container: Record) -> bool:
        """False if the file has changed in an update that did not finish, which may never have got this far."""
        stack, file = self.stack, container.template
        if container.status is not Status.COMPLETE or stack.good_id in (None, stack.revision_id):
            return True
        return bool(stack.good and stack.revision and stack.good.files.get(file) == stack.revision.files.get(file))


class _Reader(RecordReader):
    """Also reads what is half made, and works out a nested template's outputs instead of taking the stored ones."""

    def __init__(self, standing: Standing, path: str) -> None:
        super().__init__(standing.records, path, standing.reads)
        self._standing = standing

    def reference(self, name: str) -> Any:
        record, value = self._record(name), None
        if record and record.container and (own := self._standing.nested_output(record, STACK_ID)):
            value = own.value
        if record and record.physical_id and not value:
            with suppress(Failure):  # its type is not installed
                value = reference_of(record, self._records.declaration_of(record))
        return Unknown(name) if value is None else value

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        return super().attribute(name, path) if self._record(name) else UNKNOWN

    def _record(self, name: str) -> Record | None:
        path = join(self._path, name)
        begun = [record for record in self._records.at(path) if record.state is State.PENDING]
        return self._records.current(path) or (shown_record(begun) if begun else None)

    def _inside(self, container: Record) -> "_Reader":
        return _Reader(self._standing, container.path)

    def _own(self, record: Record, name: str) -> Any:
        if not record.made:
            return record.attributes.get(name, UNKNOWN)
        value = super()._own(record, name)
        never_read = name in self.reads.get(record.id, ()) and name not in record.attributes
        return UNKNOWN if value is None and never_read else value

    def _output(self, record: Record, path: Sequence[Any]) -> Any:
        if not path:
            found = {name: self._standing.nested_output(record, name) for name in self._standing.output_names(record)}
            return {name: output and output.value for name, output in found.items()}
        name = str(path[0])
        if (output := self._standing.nested_output(record, name)) is None:
            return super()._output(record, path) if record.made or name.startswith("resource.") else UNKNOWN
        if output.error:
            raise Failure(f"Error in {name_of(record.path)} output {name}: {output.error}")
        return dig(output.value, path[1:])


def _known(value: Any) -> Any:
    return map_leaves(value, lambda leaf: None if isinstance(leaf, Unknown) else leaf)


def _named(references: Any) -> Any:
    """As in Heat, the reference of what has no id yet is its name. Kubernetes' autoscaler looks for that."""
    return map_leaves(
        references, lambda leaf: str(leaf) if isinstance(leaf, Unknown) and leaf != UNKNOWN else _known(leaf)
    )
