"""Answers `get_resource` and `get_attr` from the records."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from resources.contract import ContainerType, Failure
from resources.schema import did_you_mean
from resources.values import UNKNOWN, Unknown, dig
from stacks.engine.runtime.refresh import read_again
from stacks.engine.state.declarations import declaration_of, type_of
from stacks.engine.state.run import Run
from stacks.plan.paths import join, name_of
from stacks.plan.record import TEMPLATE, Record

T = TypeVar("T")
Reads = dict[str, set[str]]  # the volatile attributes that were used, by record id


class RecordReader:
    """Reads the members of one container. Serves both `hot.Reader` and `contract.Members`."""

    def __init__(self, run: Run, path: str, reads: Reads | None = None) -> None:
        self._run, self._path = run, path
        self.reads: Reads = {} if reads is None else reads

    @cached_property
    def names(self) -> Sequence[str]:
        container = self._run.ledger.current(self._path)
        return list(container.outline) if container else []

    def reference(self, name: str) -> Any:
        if not (record := self._run.ledger.current(join(self._path, name))):
            return None
        if record.container:
            return record.attributes.get("OS::stack_id") or record.physical_id
        return (
            record.physical_id if isinstance(record.physical_id, Unknown) else type_of(record).reference(record.thing)
        )

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        if not (record := self._run.ledger.current(join(self._path, name))):
            return None
        if record.container and self._predicted(record):
            return UNKNOWN
        if record.implementation == TEMPLATE:
            return self._output(record, path)
        if isinstance(kind := declaration_of(record), ContainerType):
            return kind.attribute(record.values, record.data, RecordReader(self._run, record.path, self.reads), path)
        if not path:
            return {key: self._own(record, key) for key in type_of(record).attributes if key != "show"}
        return dig(self._own(record, path[0]), path[1:])

    def _own(self, record: Record, name: str) -> Any:
        kind = type_of(record)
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
        if name in record.output_errors:
            raise Failure(f"Error in {name_of(record.path)} output {name}: {record.output_errors[name]}")
        if name in record.attributes:
            return dig(record.attributes[name], path[1:])
        if name == "OS::stack_id":
            return record.physical_id
        if not name.startswith("resource."):
            raise Failure(f'{record.template} has no output "{name}". {did_you_mean(name, record.attributes)}'.strip())
        member, _, attribute = name.removeprefix("resource.").partition(".")
        inner, rest = RecordReader(self._run, record.path, self.reads), [*filter(None, [attribute]), *path[1:]]
        return inner.attribute(member, rest) if rest else inner.reference(member)

    def _predicted(self, record: Record) -> bool:
        return record.id in self._run.ledger.predicted


async def evaluate_fresh(
    run: Run, path: str, evaluate: Callable[[RecordReader], T], matters: Callable[[T], bool] = lambda _: False
) -> T:
    """Evaluates in a container, reading again the volatile attributes that were used and may have moved.

    While nothing has changed and the result does not `matter`, the stored values do: no cloud call is made.
    """
    reader = RecordReader(run, path)
    result = evaluate(reader)
    if not reader.reads:
        return result
    eager = run.cache.changes > 0 or run.job.operation.converge or matters(result)

    def stale(record: Record, name: str) -> bool:
        return name not in record.attributes or (
            eager and run.cache.read_at.get((record.id, name)) != run.cache.changes
        )

    used = [(run.ledger[record_id], names) for record_id, names in reader.reads.items()]
    reading = [read_again(run, r, names) for r, names in used if any(stale(r, name) for name in names)]
    if not reading:
        return result
    await run.scheduler.each(reading)
    return evaluate(RecordReader(run, path))
