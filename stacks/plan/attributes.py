"""Answers `get_resource` and `get_attr` from the records."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from resources.contract import ContainerType, Failure, ResourceType
from resources.schema import did_you_mean
from resources.values import UNKNOWN, dig
from stacks.plan.cause import not_installed
from stacks.plan.paths import join, name_of
from stacks.plan.record import TEMPLATE, Record
from stacks.plan.record_set import RecordSet
from stacks.plan.references import STACK_ID, reference_of

Reads = dict[str, set[str]]  # the volatile attributes that were used, by record id


class RecordReader:
    """Reads the members of one container. Serves both `hot.Reader` and `contract.Members`."""

    def __init__(self, records: RecordSet, path: str, reads: Reads | None = None) -> None:
        self._records, self._path = records, path
        self.reads: Reads = {} if reads is None else reads

    @cached_property
    def names(self) -> Sequence[str]:
        container = self._records.current(self._path)
        return list(container.outline) if container else []

    def reference(self, name: str) -> Any:
        if not (record := self._record(name)):
            return None
        return reference_of(record, self._records.declaration_of(record))

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        if not (record := self._record(name)):
            return None
        if record.container and self._predicted(record):
            return UNKNOWN
        if record.implementation == TEMPLATE:
            return self._output(record, path)
        if isinstance(kind := self._records.declaration_of(record), ContainerType):
            return kind.attribute(record.values, record.data, self._inside(record), path)
        if not path:
            return {key: self._own(record, key) for key in self._type_of(record).attributes if key != "show"}
        return dig(self._own(record, path[0]), path[1:])

    def _record(self, name: str) -> Record | None:
        return self._records.current(join(self._path, name))

    def _inside(self, container: Record) -> "RecordReader":
        return RecordReader(self._records, container.path, self.reads)

    def _own(self, record: Record, name: str) -> Any:
        kind = self._type_of(record)
        if name not in kind.attributes and not kind.any_attribute:
            raise Failure(
                f'{record.type_name} has no attribute "{name}". {did_you_mean(name, kind.attributes)}'.strip()
            )
        if self._predicted(record):
            if name not in record.attributes:
                return UNKNOWN
        elif name in kind.attributes and kind.attributes[name].volatile:
            self.reads.setdefault(record.id, set()).add(name)
        return kind.attribute(record.thing, name)

    def _output(self, record: Record, path: Sequence[Any]) -> Any:
        if not path:
            return dict(record.attributes)
        name = str(path[0])
        if name not in record.attributes:
            name = name.removeprefix("Outputs.")  # as an AWS::CloudFormation::Stack spells it
        if name in record.output_errors:
            raise Failure(f"Error in {name_of(record.path)} output {name}: {record.output_errors[name]}")
        if name in record.attributes:
            return dig(record.attributes[name], path[1:])
        if name == STACK_ID:
            return record.physical_id
        if not name.startswith("resource."):
            raise Failure(f'{record.template} has no output "{name}". {did_you_mean(name, record.attributes)}'.strip())
        member, _, attribute = name.removeprefix("resource.").partition(".")
        inner, rest = self._inside(record), [*filter(None, [attribute]), *path[1:]]
        return inner.attribute(member, rest) if rest else inner.reference(member)

    def _predicted(self, record: Record) -> bool:
        return record.id in self._records.predicted

    def _type_of(self, record: Record) -> ResourceType:
        if resource_type := self._records.type_of(record):
            return resource_type
        raise not_installed(record.implementation)
