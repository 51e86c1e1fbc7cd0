"""Counts the stacks that OS::Heat::Stack makes, at every level, toward the resource limit of the first."""

import json
import time

from django.db.models import TextField, Value
from django.db.models.functions import Concat

from resources.contract import Failure
from resources.heat.remote_stack import RemoteStack
from resources.values import Values, has_unknown
from stacks.engine.evaluate.programs import limits, load_program
from stacks.engine.state.job import ASKING_STACK
from stacks.hot import Identity, Invalid, Problem, Program
from stacks.hot.evaluate.readers import Unknowns
from stacks.hot.limits import too_long, too_many
from stacks.hot.problems import Exceeded
from stacks.hot.validate.walk import Visit
from stacks.models import Stack, StoredRecord
from stacks.operations.clouds.regions import inherited

DEEPEST = 5
COUNTED = "The resources in each OS::Heat::Stack count too."


def require_within_limit(program: Program, identity: Identity) -> None:
    """Raise `Exceeded` if the program is known to ask for too many resources, with those of the stacks it makes."""
    _Census(program, identity).of_program(program, 0)


def require_room(asker: Stack) -> None:
    """Refuse another stack below this one if it is too deep or its family is full, as only running could show."""
    first, depth = asker, 0
    while depth < DEEPEST and (above := _maker_of(first)):
        first, depth = above, depth + 1
    if depth >= DEEPEST:
        raise Failure(f"Stacks may make stacks at most {DEEPEST} levels deep.")
    level, resources = Stack.objects.filter(id=first.id), 0
    while found := StoredRecord.objects.filter(stack__in=level).count():
        resources += found
        owners = level.values(as_owner=Concat(Value(ASKING_STACK), "id", output_field=TextField()))
        level = Stack.objects.live().filter(project_id=asker.project_id, owner__in=owners)
    if resources >= (most := limits().resources):
        raise Failure(f"Stack {first.name} has reached the limit of {most:,} resources. {COUNTED}")


def _maker_of(stack: Stack) -> Stack | None:
    made = stack.owner.startswith(ASKING_STACK)
    return Stack.objects.filter(id=stack.owner.removeprefix(ASKING_STACK)).first() if made else None


class _Census:
    """Counts resources through every level of stacks. Each template is walked once for each set of parameters."""

    def __init__(self, program: Program, identity: Identity) -> None:
        self._identity, self._limits = identity, program.limits
        self._deadline = time.monotonic() + program.limits.validation_seconds
        self._stacks: dict[tuple[str, int], int] = {}

    def of_program(self, program: Program, depth: int) -> int:
        walk = program.walk(self._identity, require_parameters=False)
        below = self._in_stacks(program, walk.root, depth, {}) if walk.root else 0
        return self._checked(walk.findings.resources + below)

    def _in_stacks(self, program: Program, visit: Visit, depth: int, known: dict[int, int]) -> int:
        """Return how many resources there are in the stacks that this part of the tree makes."""
        if id(visit) not in known:
            scope, count = visit.scope, 0
            for name, definition in scope.definitions.items():
                if isinstance(definition.implementation, RemoteStack) and not definition.external_id:
                    written = scope.evaluate(definition, Unknowns(scope.definitions)).written
                    count += self._of_stack(program, written, depth + 1)
                elif (inner := visit.inside.get(name)) and inner.copies:
                    count += inner.copies * self._in_stacks(program, inner, depth, known)
                self._checked(count)
            known[id(visit)] = count
        return known[id(visit)]

    def _of_stack(self, program: Program, written: Values, depth: int) -> int:
        template, given = written["template"], written.get("parameters")
        if depth > DEEPEST or has_unknown(template):
            return 0
        key = json.dumps([template, given], sort_keys=True), depth
        if key not in self._stacks:
            try:
                inner = load_program(inherited(program, template, given if isinstance(given, dict) else {}))
                self._stacks[key] = self.of_program(inner, depth)
            except Exceeded:
                raise
            except Invalid:
                self._stacks[key] = 0  # it is for that stack's own validation to say what is wrong
        return self._stacks[key]

    def _checked(self, count: int) -> int:
        if count > self._limits.resources:
            raise Exceeded([Problem(too_many(self._limits).message, suggestion=COUNTED)])
        if time.monotonic() > self._deadline:
            raise Exceeded([Problem(too_long(self._limits).message)])
        return count
