"""How a type fails. The message is shown to the operator."""

from collections.abc import Mapping


class Failure(Exception):
    """The action cannot be done, for a reason that an operator can read."""


class CloudError(Failure):
    """The cloud answered with an error. `kind` is its own name for it, such as "SubnetInUse"."""

    def __init__(self, message: str, *, status: int = 0, kind: str = "", request_id: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind
        self.request_id = request_id


class NotFound(CloudError):
    """The service answered 404."""


class InUse(CloudError):
    """Something else holds the thing. A delete is tried again once other deletes have finished."""


class Unreachable(CloudError):
    """No usable answer came (a timeout, a 5xx, a refused sign-in), so the cloud may or may not have acted."""


class LeftBehind(Failure):
    """Raised by `delete` for a thing that is not this caller's to remove. The operation goes on, and lists it.

    With `parts`, the thing itself is gone and those remain. They are given as type names, by physical id.
    """

    def __init__(self, message: str = "", *, parts: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.parts = parts or {}


class MustReplace(Failure):
    """Raised by `update`, before it has changed anything, for what `forces_replacement` could not know."""


class CannotChange(Failure):
    """Raised by `update_effects` for what `impossible` could not know without a look. It is treated like that."""

    def __init__(self, name: str, why: str) -> None:
        super().__init__(why)
        self.name = name  # of the property


class Undecided(Exception):
    """In a preview or a validation: which resources there will be depends on a value that is not known yet."""
