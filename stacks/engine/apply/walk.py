"""Builds forward over the wanted tree, each resource as soon as its own inputs are ready, and then cleans up."""

from resources.contract import Failure, ResourceType
from resources.values import secret
from stacks.engine.apply.adopt import adopt
from stacks.engine.apply.causes import record_failure
from stacks.engine.apply.claims import give_back
from stacks.engine.apply.cleanup import clean_up
from stacks.engine.apply.container import build_container
from stacks.engine.apply.resource import Convergence
from stacks.engine.apply.vacating import finish_vacating, vacate
from stacks.engine.evaluate.attributes import evaluate_fresh
from stacks.engine.evaluate.definitions import settle_restored
from stacks.engine.evaluate.place import Level, Place
from stacks.engine.lifecycle.start import Target
from stacks.engine.runtime.errors import Skipped
from stacks.engine.runtime.scheduler import Abandoned, Task
from stacks.engine.state.run import Run
from stacks.hot import Definition, Evaluated
from stacks.models import OperationKind
from stacks.plan.dispositions import Dispositions
from stacks.plan.paths import join, within

MOST_PASSES = 4


async def walk(run: Run, target: Target | None) -> None:
    """Toward no target, everything is cleaned up."""
    if target is None:
        run.dispositions.members[""] = ()
        await clean_up(run)
        return
    run.known_secrets = lambda: [secret(text) for text in target.program.secrets()]
    run.sources = target.sources
    if not await finish_vacating(run):
        return
    for _ in range(MOST_PASSES):
        run.again, run.dispositions = False, Dispositions({"": target.scope.definitions})
        if not await build_level(run, Level("", target.scope, run.stack.name)):
            return
        if not (run.again or await vacate(run)):
            return
        if not run.again:
            break
    else:
        raise Failure("Some resources keep taking what others hold. Check the template for addresses used twice.")
    settle_restored(run)
    await clean_up(run)
    outputs = await evaluate_fresh(run, "", target.scope.outputs)
    run.outputs = {
        name: {"value": output.value, "description": output.description, "error": run.scrub(output.error)}
        for name, output in outputs.items()
    }


async def build_level(run: Run, level: Level) -> bool:
    if len(run.dispositions.staying) + len(level.scope.definitions) > (most := level.scope.setting.limits.resources):
        raise Failure(f"A stack may have at most {most} resources, nested ones included.")
    tasks: dict[str, Task[bool]] = {}
    for name, definition in level.scope.definitions.items():
        tasks[name] = run.scheduler.spawn(_build_when_ready(run, level, definition, tasks))
    return all([await task for task in tasks.values()])


async def _build_when_ready(run: Run, level: Level, definition: Definition, tasks: dict[str, Task[bool]]) -> bool:
    path = join(level.path, definition.name)
    try:
        for need in level.scope.needs[definition.name]:
            if not await tasks[need]:
                raise Skipped
        if path in run.causes or not await _build(run, level, path, definition):
            return False
    except (Skipped, Abandoned):
        run.skipped[path] = None
        return False
    except Exception as error:
        run.scrub.learn(level.scope.parameters)
        await record_failure(run, path, error, definition)
        await give_back(run, path)
        return False
    run.dispositions.built.add(path)
    return True


async def _build(run: Run, level: Level, path: str, definition: Definition) -> bool:
    def changes_something(evaluated: Evaluated) -> bool:
        current = run.ledger.current(path)
        return not current or current.unhealthy or (not current.template and current.written != evaluated.written)

    evaluated = await evaluate_fresh(
        run, level.path, lambda reader: level.scope.evaluate(definition, reader), changes_something
    )
    place, kind = Place(level, path, definition, evaluated), definition.implementation
    if not isinstance(kind, ResourceType):
        return await build_container(run, place, build_level)
    if run.operation.kind == OperationKind.ADOPT:
        await adopt(run, place, kind)
    elif not _left_alone(run, place):
        await Convergence(run, place, kind).converge()
    return True


def _left_alone(run: Run, place: Place) -> bool:
    """Scaling mends nothing outside its groups, and a preview plans a path once however often it is walked."""
    if not (run.draft or run.operation.kind == OperationKind.SCALE) or not (current := run.ledger.current(place.path)):
        return False
    if run.draft:
        alone = current.id in run.draft.predicted and not current.released
    else:
        scaled = any(within(place.path, group) for group in run.notes["scaled"])
        alone = not scaled and current.written == place.evaluated.written and current.operation != run.number
    if alone:
        run.dispositions.staying[place.path] = current.id
    return alone
