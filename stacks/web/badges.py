"""The badge for each status: a colour, an icon and a word, so that no state is shown by colour alone."""

from typing import NamedTuple

from stacks.models import AuditEntry, Event, Operation, OperationKind, Outcome
from stacks.plan.record import Record, Status, Verb
from stacks.plan.verdict import STOPPED, Condition, Verdict


class Badge(NamedTuple):
    tone: str
    icon: str
    word: str


# The words for an action while it runs, and once it is done.
WORDS = {
    "CREATE": ("Creating", "Created"),
    "UPDATE": ("Updating", "Updated"),
    "ROLLBACK": ("Rolling back", "Rolled back"),
    "DELETE": ("Deleting", "Deleted"),
    "RESTORE": ("Restoring", "Restored"),
    "CHECK": ("Checking", "Checked"),
    "SUSPEND": ("Suspending", "Suspended"),
    "RESUME": ("Resuming", "Resumed"),
    "SNAPSHOT": ("Saving", "Snapshot done"),
    "SIGNAL": ("Signalling", "Signalled"),
    "ADOPT": ("Adopting", "Adopted"),
    "REPAIR": ("Repairing", "Repaired"),
}
HEALTH = {
    "unknown": Badge("idle", "circle-dashed", "Unknown"),
    "healthy": Badge("ok", "heart-pulse", "Healthy"),
    "drifted": Badge("warn", "git-compare-arrows", "Drifted"),
    "broken": Badge("bad", "heart-crack", "Broken"),
    "missing": Badge("bad", "circle-help", "Missing"),
    "marked": Badge("warn", "flag", "Marked unhealthy"),
}
CONDITIONS = HEALTH | {
    Condition.STALLED: Badge("warn", "triangle-alert", "Stalled"),
    Condition.FAILED: Badge("bad", "wrench", "Needs repair"),
    Condition.UNSEEN: Badge("warn", "circle-help", "Out of sight"),
    Condition.UNSETTLED: Badge("warn", "git-compare-arrows", "Needs an update"),
    Condition.CHANGING: Badge("idle", "circle-dashed", "Not known yet"),
    Condition.EMPTY: Badge("idle", "circle-dashed", "Nothing built"),
    Condition.DELETED: Badge("idle", "circle-minus", "Deleted"),
}
OUTCOMES: dict[str, Badge] = {
    Outcome.RUNNING: Badge("busy", "loader-circle", "Running"),
    Outcome.SUCCEEDED: Badge("ok", "circle-check", "Succeeded"),
    Outcome.FAILED: Badge("bad", "circle-x", "Failed"),
    Outcome.SUPERSEDED: Badge("idle", "ban", "Stopped"),
}
NOT_STARTED = Badge("idle", "circle-dashed", "Not created")


def status_badge(action: str, status: str) -> Badge:
    running, done = WORDS.get(action, (action.capitalize(), f"{action.capitalize()} done"))
    if status == "IN_PROGRESS":
        return Badge("busy", "loader-circle", running)
    if status == "FAILED":
        return Badge("bad", "circle-x", f"{action.capitalize()} failed")
    if status == STOPPED:
        return Badge("idle", "ban", f"{action.capitalize()} stopped")
    quiet = {"ROLLBACK": "undo-2", "SUSPEND": "circle-pause", "DELETE": "circle-minus", "CHECK": "stethoscope"}
    return Badge("idle", quiet[action], done) if action in quiet else Badge("ok", "circle-check", done)


def health_badge(health: str) -> Badge:
    return HEALTH[health]


def condition_badge(verdict: Verdict) -> Badge:
    return CONDITIONS[verdict.condition]


def record_status_badge(record: Record) -> Badge:
    """Heat's status for a finding or a mark is CHECK_FAILED. Here a check has failed only if it could not look."""
    if (record.action, record.status) == (Verb.CHECK, Status.FAILED) and (record.unhealthy or record.container):
        return Badge("idle", "flag", "Marked") if record.marked else status_badge(Verb.CHECK, Status.COMPLETE)
    return status_badge(record.action, record.status)


def record_health_badge(record: Record) -> Badge:
    return HEALTH["marked" if record.marked else record.health]


def outcome_badge(operation: Operation | AuditEntry) -> Badge:
    return OUTCOMES[operation.outcome]


def operation_title(operation: Operation) -> str:
    if operation.kind == OperationKind.REPAIR and operation.audit:
        return str(operation.audit["name"]).capitalize()
    return OperationKind(operation.kind).label


def event_badge(event: Event) -> Badge:
    """Returns an event's badge. An event is in the past, so one that says IN_PROGRESS gets no spinner."""
    badge = status_badge(event.action, event.status)
    return Badge("idle", "arrow-right", badge.word) if event.status == "IN_PROGRESS" else badge


def operation_heading(operation: Operation) -> str:
    """Returns an operation's title with its revision's number. The caller should have loaded the revision."""
    way = "from" if operation.kind == OperationKind.CREATE else "at" if operation.kind == OperationKind.HEAL else "to"
    return operation_title(operation) + (f" {way} revision {operation.revision.number}" if operation.revision else "")
