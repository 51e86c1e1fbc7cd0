"""One slice of an operation, or one preview: its parts, each with its own lifetime."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from django.conf import settings

from resources.values import Values
from stacks.engine.runtime.scheduler import Scheduler, Task
from stacks.engine.runtime.secrets import Scrubber
from stacks.engine.state.checkpoint import Checkpoint
from stacks.engine.state.job import Job
from stacks.engine.state.ledger import Ledger
from stacks.hot import Definition, Scope, definitions_along
from stacks.hot.budget import Budget
from stacks.models import StoredRecord
from stacks.plan.dispositions import Dispositions
from stacks.plan.paths import parent_of
from stacks.plan.waits import Waits

if TYPE_CHECKING:
    from stacks.engine.executors.base import Executor


class Pass:
    """What one walk over the tree builds up. `sources` is a digest of the files and environments that it builds."""

    def __init__(self, sources: str = "", root: Scope | None = None) -> None:
        self.sources, self.root = sources, root
        self.dispositions = Dispositions()
        self.waits = Waits(self.dispositions)
        self.restricted: dict[str, frozenset[str]] = {}  # the environment's restricted_actions, by path
        self.restored: dict[str, Values] = {}  # the template's own text, by each restored path
        self.disturbed: set[str] = set()  # the paths that gave way to another's step
        self.budget = Budget(root.setting.limits) if root else Budget()
        self.postponed = False  # a step has lost one of its own inputs, and waits for the next pass
        self.skipped: dict[str, None] = {}
        self.outputs: dict[str, Any] | None = None

    def note_policies(self, path: str, definition: Definition) -> None:
        """Note what may not be done at a path, as another's step may fall on it before its own turn."""
        if definition.restricted_actions:
            self.restricted[path] = definition.restricted_actions
        if definition.deletion_policy == "Retain":
            self.dispositions.retained.add(path)

    def foresee_policies(self, path: str) -> None:
        """Do the same for a path whose container the walk has not opened yet."""
        if parent_of(path) not in self.dispositions.members:
            for depth, definition in enumerate(definitions_along(self.root, names := path.split("/")), 1):
                self.note_policies("/".join(names[:depth]), definition)


@dataclass
class Cache:
    """What a slice has read or done, and would otherwise have to look up again."""

    changes: int = 0  # rises with every change in the cloud
    read_at: dict[tuple[str, str], int] = field(default_factory=dict)  # `changes` when a volatile attribute was read
    lookups: dict[str, dict[str, Task[Any]]] = field(default_factory=dict)  # by kind, then text
    any_moved: bool = False  # some record remembers a move
    resumed: frozenset[str] = frozenset()  # `Checkpoint.deleting` as the slice found it
    users: dict[str, list[StoredRecord]] = field(default_factory=dict)  # other stacks' records, by the id they use


class Run:
    def __init__(self, job: Job, ledger: Ledger, executor: "Executor") -> None:
        self.job, self.ledger, self.executor = job, ledger, executor
        self.checkpoint = Checkpoint.load(job.operation.notes)
        self.causes = {cause.path: cause for cause in job.operation.causes}  # saved with the checkpoint
        self.this_pass = Pass()
        self.cache = Cache(any_moved=any(r.moves for r in ledger), resumed=frozenset(self.checkpoint.deleting))
        self.scheduler = Scheduler(settings.ANNEAL_THREADS)
        self.scrub = Scrubber(lambda: [job.stack.parameters, [(r.values, r.attributes, r.attempted) for r in ledger]])
