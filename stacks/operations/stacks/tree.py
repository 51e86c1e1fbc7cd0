"""A stack's tree as Heat's clients see it: stacks inside stacks, each with its own id, name and resources."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from stacks.models import Project, Role, Stack, StoredRecord, rows
from stacks.models.record import RecordQuerySet
from stacks.operations.access import Actor
from stacks.operations.errors import Absent
from stacks.plan.paths import join, parent_of
from stacks.plan.record import Record, State, shown_record


class NoStack(Absent):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is no stack {name}.")


class NoResource(Absent):
    pass


@dataclass(frozen=True)
class StackNode:
    """A root stack, or the nested stack that one of its containers stands for."""

    stack: Stack
    container: Record | None = None

    @property
    def id(self) -> str:
        return self.container.physical_id if self.container else self.stack.id

    @property
    def name(self) -> str:
        return self.container.name if self.container else self.stack.name

    @property
    def path(self) -> str:
        return self.container.path if self.container else ""

    @property
    def outline(self) -> dict[str, str]:
        """The type of each wanted resource, by name."""
        return dict(self.container.outline if self.container else self.stack.outline)


class Entry(NamedTuple):
    """A resource of a level. One that is wanted and not yet begun has no record."""

    level: StackNode
    name: str
    type_name: str
    record: Record | None
    required_by: list[str]

    @property
    def path(self) -> str:
        return join(self.level.path, self.name)


def level_by_id(actor: Actor, identifier: str) -> StackNode | None:
    """Return the root or nested stack with this id. A deleted root stack is found too."""
    actor.require(Role.VIEWER)
    if (stack := rows.get(Stack, identifier)) and stack.project_id == actor.project.id:
        stack.project = actor.project
        return StackNode(stack)
    return _nested(actor, physical_id=identifier)


def project_holding(identifier: str) -> Project | None:
    """Return the project of the root or nested stack with this id, whoever asks."""
    nested = StoredRecord.objects.filter(container=True, physical_id=identifier)
    owner = Stack.objects.filter(id=identifier).values_list("project_id", flat=True).first()
    return Project.objects.filter(id=owner or nested.values_list("stack__project_id", flat=True).first()).first()


def find_level(actor: Actor, name_or_id: str) -> StackNode:
    if level := level_by_id(actor, name_or_id):
        return level
    if stack := actor.project.stacks.all().filter(name=name_or_id, deleted_at=None).first():
        return StackNode(stack)
    if level := _nested(actor, name=name_or_id):
        return level
    raise NoStack(name_or_id)


def _nested(actor: Actor, **match: str) -> StackNode | None:
    containers = StoredRecord.objects.filter(container=True, stack__project=actor.project, **match)
    row = containers.select_related("stack__project").order_by("-created").first()
    return StackNode(row.stack, row.record) if row else None


def parent_level(level: StackNode) -> StackNode | None:
    if not level.container:
        return None
    path = parent_of(level.path)
    containers = level.stack.stored_records.all().filter(parent=parent_of(path), path=path, container=True)
    around = containers.records() if path else []
    return StackNode(level.stack, shown_record(around) if around else None)


def entries(level: StackNode, depth: int = 0, *, whole: bool = False) -> list[Entry]:
    """The level's resources, each container followed by its own down to `depth`. One query.

    Unless they are asked for `whole`, the records lack their large values.
    """
    stored = _rows_in(level, depth)
    by_parent: dict[str, dict[str, list[Record]]] = defaultdict(dict)
    for record in stored.records() if whole else stored.briefs():
        parent, _, name = record.path.rpartition("/")
        by_parent[parent].setdefault(name, []).append(record)
    return list(_entries(level, by_parent, depth))


def _rows_in(level: StackNode, depth: int) -> RecordQuerySet:
    if depth and not level.path:
        return level.stack.stored_records.all()
    match = {"path__startswith": f"{level.path}/"} if depth else {"parent": level.path}
    return level.stack.stored_records.all().filter(**match)


def _entries(level: StackNode, by_parent: dict[str, dict[str, list[Record]]], depth: int) -> Iterator[Entry]:
    wanted, held = level.outline, by_parent.get(level.path, {})
    shown = {name: records[0] if len(records) == 1 else shown_record(records) for name, records in held.items()}
    needers: dict[str, list[str]] = defaultdict(list)
    for name, needer in shown.items():
        for needed in needer.needs if needer.state is not State.RETIRED else ():
            needers[needed].append(name)
    for name in wanted | dict.fromkeys(shown):
        record = shown.get(name)
        if record is None:
            yield Entry(level, name, wanted[name], None, [])
            continue
        yield Entry(level, name, record.type_name, record, needers.get(record.id, []))
        if depth and record.container:
            yield from _entries(StackNode(level.stack, record), by_parent, depth - 1)


def template_of(records: Iterable[tuple[str, str, Record | None]]) -> dict[str, Any]:
    """Return a template that declares these resources, each a name, a type and a record. A group has no other."""
    resources = {
        name: {"type": type_name, "properties": dict(record.written or record.values) if record else {}}
        for name, type_name, record in records
    }
    return {"heat_template_version": "2016-10-14", "resources": resources}


def find_entry(level: StackNode, name: str) -> Entry:
    """Return the stack's resource with this name, or else with this physical id."""
    listed = entries(level)
    found = [entry for entry in listed if entry.name == name]
    found = found or [entry for entry in listed if entry.record and entry.record.physical_id == name]
    if not found:
        raise NoResource(f"Stack {level.name} has no resource {name}.")
    if found[0].record is None:
        return found[0]
    whole = level.stack.stored_records.all().filter(id=found[0].record.id).records()
    return found[0]._replace(record=whole[0] if whole else None)
