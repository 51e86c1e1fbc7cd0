"""One thing that exists or may exist."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypedDict, Unpack

from resources.contract import Change, Health, Thing
from resources.values import Values

TEMPLATE = "template"  # the implementation of every nested template, whatever its file
UNSOUND = frozenset({Health.DRIFTED, Health.BROKEN, Health.MISSING})


class State(StrEnum):
    PENDING = "pending"  # its create has not completed
    CURRENT = "current"
    RETIRED = "retired"  # awaits clean-up


class Verb(StrEnum):
    """What was last done to a record, in the words of Heat's API."""

    INIT = "INIT"
    CREATE = "CREATE"
    UPDATE = "UPDATE"
    DELETE = "DELETE"
    ROLLBACK = "ROLLBACK"
    RESTORE = "RESTORE"
    ADOPT = "ADOPT"
    CHECK = "CHECK"
    SUSPEND = "SUSPEND"
    RESUME = "RESUME"
    SNAPSHOT = "SNAPSHOT"


class Status(StrEnum):
    IN_PROGRESS = "IN_PROGRESS"
    COMPLETE = "COMPLETE"
    FAILED = "FAILED"


class Doubt(StrEnum):
    """Why the record may not describe the thing. Only an update or a repair clears it."""

    NONE = ""
    CUT_OFF = "cut off"  # set with the intent, so a crash leaves it
    FAILED = "failed"
    ASKED = "asked"  # a person asked for a fresh look


class Fields(TypedDict, total=False):
    """Some of the fields of `Record`, as keywords that mypy checks."""

    id: str
    path: str
    implementation: str
    type_name: str
    state: State
    physical_id: str
    name: str
    reference: str
    container: bool
    tenant: str
    revision: int
    file: str
    line: int
    operation: int
    action: Verb
    status: Status
    reason: str
    created: float
    updated: float
    started: float
    progress: Values
    doubt: Doubt
    made: bool
    turns: tuple[str, ...]
    health: Health
    problem: str
    drift: Values
    checked: float
    marked: str
    written: Values
    values: Values
    references: Values
    attempted: Values
    released: tuple[str, ...]
    attributes: Values
    data: Values
    metadata: Values
    needs: tuple[str, ...]
    needed: tuple[str, ...] | None
    deletion_policy: str
    external: bool
    handed_over: bool
    import_id: str
    imported: int
    hooks: tuple[str, ...]
    moves: tuple[tuple[str, int], ...]
    template: str
    outline: Values
    output_errors: Values


@dataclass(frozen=True)
class Record:
    id: str  # also the token that travels with the create
    path: str
    implementation: str
    type_name: str  # as the template spells it
    state: State = State.PENDING
    physical_id: str = ""  # for a container, the id of its nested stack
    name: str = ""  # the default physical name; for a container, the name of its nested stack
    container: bool = False
    tenant: str = ""
    revision: int = 0  # the number of the revision that last changed it
    file: str = ""
    line: int = 0

    # How the last action went. This says nothing of how the thing is.
    operation: int = 0
    action: Verb = Verb.CREATE
    status: Status = Status.IN_PROGRESS
    reason: str = ""
    created: float = 0.0
    updated: float = 0.0
    started: float = 0.0
    progress: Values = field(default_factory=dict)
    doubt: Doubt = Doubt.NONE
    made: bool = False  # its create has completed
    turns: tuple[str, ...] = ()  # the ids of the things on which its step has the turn

    # How the thing was when last seen.
    health: Health = Health.UNKNOWN
    problem: str = ""
    drift: Values = field(default_factory=dict)  # the seen values that differ from `values`
    checked: float = 0.0
    marked: str = ""  # why a person marked it unhealthy

    written: Values = field(default_factory=dict)
    values: Values = field(default_factory=dict)  # confirmed; for a nested template, its parameters
    references: Values = field(default_factory=dict)  # "kind:text" -> the id that it resolved to
    attempted: Values = field(default_factory=dict)  # what unfinished updates tried to set, by name
    released: tuple[str, ...] = ()  # the properties of which a claim was given up
    attributes: Values = field(default_factory=dict)  # for a nested template, its outputs
    data: Values = field(default_factory=dict)
    metadata: Values = field(default_factory=dict)

    needs: tuple[str, ...] = ()  # the ids of the records that it depends on
    needed: tuple[str, ...] | None = None  # its earlier edges, until the clean-up that follows their change
    deletion_policy: str = "Delete"
    external: bool = False
    handed_over: bool = False  # the stack made it, and the change that made it external has not completed
    import_id: str = ""  # as its definition has it
    imported: int = 0  # the number of the revision that imported the thing, if one did
    hooks: tuple[str, ...] = ()
    moves: tuple[tuple[str, int], ...] = ()  # each earlier path, with the number of the last revision that had it there

    template: str = ""  # a nested template's file
    outline: Values = field(default_factory=dict)  # a container's wanted members: name -> type, in order
    output_errors: Values = field(default_factory=dict)

    reference: str = ""  # what `get_resource` gives, where that is a name or an ARN: see `plan.references`

    @property
    def thing(self) -> Thing:
        return Thing(self.physical_id, self.values, self.attributes, self.data)

    @property
    def in_doubt(self) -> bool:
        return bool(self.doubt or self.released or self.attempted) or self.health in UNSOUND

    @property
    def unhealthy(self) -> bool:
        return bool(self.marked) or self.health in UNSOUND

    @property
    def is_live(self) -> bool:
        """True if it stands for a finished thing that the stack owns and that was not seen to be gone."""
        return self.made and not (self.container or self.external or self.health is Health.MISSING)

    @property
    def guarded(self) -> bool:
        """True while its definition names this very thing as imported. Only a confirmed preview may then lose it."""
        return bool(self.import_id) and self.import_id == self.physical_id

    def path_in(self, revision: int) -> str:
        """Return the path that it had in the revision with this number."""
        return next((path for path, last in self.moves if revision <= last), self.path)

    def moved(self, path: str, last_revision: int) -> "Record":
        """Return the record at another path. It remembers the old one, so that going back can follow the move."""
        return self.but(path=path, moves=(*self.moves, (self.path, last_revision)))

    def releasing(self, name: str, now: float) -> "Record":
        """Return the record as it gives up a claim of this property, which its next update then takes back."""
        return self.but(released=tuple(dict.fromkeys((*self.released, name))), started=now)

    def having(self, values: Values, set_back: frozenset[str] = frozenset()) -> "Record":
        """Return the record with new confirmed values. What drifted on the others, unless `set_back`, stays on show."""
        drift = {n: v for n, v in self.drift.items() if n not in set_back and values.get(n) == self.values.get(n)}
        if drift or self.health is not Health.DRIFTED:
            return self.but(values=values, drift=drift)
        return self.but(values=values, drift={}, health=Health.HEALTHY, problem="")

    def updated_to(self, change: Change) -> "Record":
        """Return the record once an update has completed."""
        record = self.having(change.values, change.names).but(attempted={}, released=(), doubt=Doubt.NONE)
        return record.but(health=Health.DRIFTED) if record.drift else record.but(health=Health.HEALTHY, problem="")

    def but(self, **changes: Unpack[Fields]) -> "Record":
        """Return a copy with these fields changed, at a tenth of the cost of `dataclasses.replace`."""
        record = object.__new__(Record)
        object.__setattr__(record, "__dict__", self.__dict__ | changes)
        return record


def new_record(fields: Fields) -> Record:
    """Return `Record(**fields)`, with empty dicts of its own, at a fifth of the cost. Large stacks make thousands."""
    record = object.__new__(Record)
    object.__setattr__(record, "__dict__", {**BLANK_FIELDS, **{name: {} for name in _DICTS}, **fields})
    return record


BLANK_FIELDS = vars(Record(id="", path="", implementation="", type_name=""))
_DICTS = [name for name, value in BLANK_FIELDS.items() if value == {}]


def shown_record(records: list[Record]) -> Record:
    """Return the record that stands for a path: a replacement that is being tried, or else the current one."""
    if len(records) == 1:
        return records[0]
    return max(records, key=lambda r: (r.state is not State.RETIRED, r.operation, r.state is State.PENDING, r.created))
