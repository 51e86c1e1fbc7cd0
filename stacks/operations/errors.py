"""The reasons for which a request is refused. A bad template raises `hot.Invalid` instead."""


class Refusal(Exception):
    """A request that is not carried out. The message is for the person who asked."""


class BadRequest(Refusal):
    pass


class NotSupported(BadRequest):
    """The stack does not take this request. Heat answers it with 400, as its clients repeat one that gets 409."""


class Forbidden(Refusal):
    pass


class NeedsApproval(Forbidden):
    """A rule asks for a second person's approval of this change."""


class Absent(Refusal):
    pass


class Conflict(Refusal):
    """The request cannot be carried out in the stack's present state."""


class Busy(Conflict):
    """Another operation is running."""


class NameTaken(Conflict):
    pass


class TooManyRequests(Refusal):
    pass


class Unavailable(Refusal):
    """A service that the request depends on did not answer."""
