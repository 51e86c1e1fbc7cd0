"""What a stack was when a draft of it began, and whether somebody has changed it since."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from stacks.models import OperationKind, Stack
from stacks.operations.errors import BadRequest
from stacks.operations.stacks.reading import numbered

SETTING_A_REVISION = (OperationKind.UPDATE, OperationKind.ROLLBACK, OperationKind.RESTORE)


@dataclass(frozen=True)
class Origin:
    """A revision's number, and the options that are kept on the stack instead, as the editor's fields show them."""

    revision: int
    tags: str
    timeout: str
    auto_rollback: bool
    operation: int = field(compare=False)  # the stack's last
    undone_since: int = field(default=0, compare=False)  # the person chose to undo what came after this revision

    @classmethod
    def of(cls, stack: Stack, number: int | None = None) -> Self:
        """Return the stack as it is now, or with the numbered revision in place of its own."""
        timeout = "" if stack.timeout_minutes is None else str(stack.timeout_minutes)
        revision = numbered(stack, number).number
        return cls(revision, ", ".join(stack.tags), timeout, stack.auto_rollback, stack.operation_id or 0)

    def as_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            return cls(**{name: cls.__annotations__[name](value) for name, value in json.loads(text).items()})
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise BadRequest("The form is damaged. Open the editor again.") from None

    def news(self, stack: Stack) -> str:
        """Say who has changed the stack since, or return "" if nobody has."""
        now = Origin.of(stack)
        if now == self:
            return ""
        later = stack.operations.filter(id__gt=self.operation, kind__in=SETTING_A_REVISION).order_by("id")
        who = " and ".join(dict.fromkeys(later.values_list("actor", flat=True))) or "Somebody"
        if now.revision == self.revision:
            return f"{who} changed the options of {stack.name} after your draft began."
        return f"{who} took {stack.name} from revision {self.revision} to {now.revision} after your draft began."
