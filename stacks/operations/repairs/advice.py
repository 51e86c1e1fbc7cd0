"""What a person has to do about trouble that an update to the stack's own revision would not mend.

It foretells that update's preview from the records, as a diagnosis calls no cloud.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from resources.contract import Health, ResourceType
from stacks.engine.state.declarations import declaration_of, holds_data
from stacks.models import Operation, Stack
from stacks.plan.cause import Cause, CauseKind
from stacks.plan.decide import Action
from stacks.plan.diff import can_put_back
from stacks.plan.healing import STOPPED
from stacks.plan.paths import within_any
from stacks.plan.record import Record
from stacks.plan.verdict import Ailment, Condition


@dataclass(frozen=True)
class Advice:
    text: str
    in_template: bool = False  # it is followed by updating the stack with another template or environment
    stops: bool = False  # until then an update fails there, and does not only leave things as they are


_CORRECT = Advice("Going forward would stop at the same place. Correct the template and update.", True, True)
_FOR_CAUSE: dict[str, Advice] = {
    **dict.fromkeys((CauseKind.TEMPLATE, CauseKind.IMMUTABLE, CauseKind.IMPOSSIBLE), _CORRECT),
    **dict.fromkeys(
        (CauseKind.NO_SUCH_REFERENCE, CauseKind.MISSING),
        Advice("The template names something that does not exist. Name another, or provide it and retry.", True, True),
    ),
    CauseKind.RESTRICTED: Advice("The template or its environment forbids this step. Change that first.", True, True),
    CauseKind.PROTECTED: Advice("To go forward, an admin has to lift the protection.", stops=True),
    CauseKind.OTHER_STACK: Advice("To go forward, change the other stack first.", stops=True),
    CauseKind.OTHER_TENANT: Advice("Connect the project to its old tenant again, or skip what is there.", stops=True),
    CauseKind.UNINSTALLED: Advice("Install the type's plug-in again, or skip its resources.", stops=True),
}


def advice_on_causes(causes: Sequence[Cause]) -> list[Advice]:
    """Return the advice for the causes at which the same operation would stop again."""
    return [_FOR_CAUSE[cause.kind] for cause in causes if cause.kind in _FOR_CAUSE]


def advice_on_skips(repairs: Sequence[Operation]) -> Iterator[Advice]:
    """Yield the advice for each skipped thing that keeps an address or a name which the template still asks for."""
    for path, name in (item for repair in repairs for item in repair.audit.get("taken", {}).items()):
        text = f"What was skipped at {path} keeps its {name}. Give {path} another, or take it out of the template."
        yield Advice(text, in_template=True, stops=True)


def advice_on(stack: Stack, ailment: Ailment, record: Record | None) -> Advice | None:
    """Return the advice for an ailment, or None if an update would mend it."""
    path = ailment.path
    if ailment.step == Action.MOVE:
        return Advice(
            f"Rename it to {path} in the template too. An update without that moves it back.", in_template=True
        )
    if ailment.step == Action.STOP:
        return Advice(f"An update would stop at {path}. Deal with that, or change the template.", True, stops=True)
    return advice_on_record(stack, record) if record and ailment.condition is not Condition.UNSETTLED else None


def advice_on_record(stack: Stack, record: Record) -> Advice | None:
    """Return the advice for an unhealthy record, or None if an update would mend it."""
    path, kind = record.path, declaration_of(record)
    if record.external:
        text = f"The stack does not own {path}, so it cannot mend it. Give it another external_id, or take it out."
        return Advice(text, in_template=True)
    if is_broken_data(record):
        return Advice(f"{path} holds data, so it is not replaced unasked. Mend it in the cloud if you can.", stops=True)
    if record.problem == STOPPED and not record.marked:
        return Advice(f"An update leaves {path} stopped. Start it in the cloud, or mark it to have it replaced.")
    if (record.marked or record.health is Health.BROKEN) and record.is_live and within_any(path, stack.protected):
        return Advice(f"{path} is protected. It can be replaced once an admin has lifted that.", stops=True)
    drifted = record.health is Health.DRIFTED and not record.marked
    if drifted and isinstance(kind, ResourceType) and not can_put_back(kind, record):
        text = f"What has drifted on {path} cannot be put back in place. Write its present value in the template."
        return Advice(text, in_template=True)
    return None


def is_broken_data(record: Record) -> bool:
    return record.health is Health.BROKEN and holds_data(record) and not record.marked
