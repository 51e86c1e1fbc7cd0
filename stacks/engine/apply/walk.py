"""Builds forward over the wanted tree, each resource as soon as its own inputs are ready, and then cleans up."""

from collections.abc import Awaitable, Callable
from functools import partial

from resources.contract import Failure, Health, ResourceType
from resources.values import secret
from stacks.engine.apply.causes import record_failure
from stacks.engine.apply.cleanup import clean_up
from stacks.engine.apply.container import build_container
from stacks.engine.apply.importing import let_go_of_later_imports
from stacks.engine.apply.moves import follow_moves
from stacks.engine.apply.resource import converge
from stacks.engine.conflicts.deleting import finish_deleting, finish_vacating, vacate
from stacks.engine.conflicts.resolver import give_back
from stacks.engine.evaluate.attributes import evaluate_fresh
from stacks.engine.evaluate.definitions import settle_restored
from stacks.engine.evaluate.place import Level, Place
from stacks.engine.lifecycle.start import Target
from stacks.engine.runtime.errors import Skipped
from stacks.engine.runtime.scheduler import Abandoned, Task
from stacks.engine.state.run import Pass, Run
from stacks.hot import Definition, Evaluated
from stacks.plan.paths import join

MOST_PASSES = 4
BuildResource = Callable[[Run, Place, ResourceType], Awaitable[None]]


async def walk(run: Run, target: Target | None, build_resource: BuildResource = converge) -> None:
    """Bring the stack to a target or, with none, clean everything up."""
    let_go_of_later_imports(run)
    if target is None:
        run.this_pass.dispositions.members[""] = ()
        await clean_up(run)
        return
    deleting = run.scheduler.spawn(finish_deleting(run)) if run.checkpoint.deleting else None
    if not await finish_vacating(run):
        return
    for _ in range(MOST_PASSES):
        built = await build_tree(run, target, build_resource)
        if deleting:
            await deleting
        if run.causes or not (built or run.this_pass.postponed):
            return
        if not (_needs_another_pass(run) or await vacate(run)):
            return
        if not _needs_another_pass(run):
            settle_restored(run)
            if not (await clean_up(run) and _needs_another_pass(run)):  # a delete may take along what is still wanted
                break
    else:
        raise Failure("Some resources keep taking what others hold. Check the template for addresses used twice.")
    await evaluate_outputs(run, target)


async def build_tree(run: Run, target: Target, build_resource: BuildResource) -> bool:
    """Make one pass over the wanted tree. False if a step failed."""
    run.scrub.also(lambda: [secret(text) for text in target.program.secrets()])
    run.this_pass = Pass(target.sources, target.scope)
    run.this_pass.dispositions.members[""] = target.scope.definitions
    return await _build_level(build_resource, run, Level("", target.scope, run.job.stack.name))


async def evaluate_outputs(run: Run, target: Target) -> None:
    outputs = await evaluate_fresh(run, "", target.scope.outputs)
    run.this_pass.outputs = {
        name: {"value": output.value, "description": output.description, "error": run.scrub(output.error)}
        for name, output in outputs.items()
    }


def _needs_another_pass(run: Run) -> bool:
    """True if something that had been built has given way to a later step."""
    records = map(run.ledger.current, run.this_pass.disturbed & run.this_pass.dispositions.built)
    return run.this_pass.postponed or any(
        not record or record.released or record.health is Health.MISSING for record in records
    )


async def _build_level(build_resource: BuildResource, run: Run, level: Level) -> bool:
    scope, this_pass = level.scope, run.this_pass
    this_pass.budget.add_members(level.path, len(scope.definitions))
    follow_moves(run, level)
    this_pass.waits.needs[level.path] = scope.needs
    tasks: dict[str, Task[bool]] = {}

    async def build_when_ready(definition: Definition) -> bool:
        path, built = join(level.path, definition.name), False
        try:
            for need in scope.needs[definition.name]:
                if not await tasks[need]:
                    raise Skipped
            built = path not in run.causes and await _build(build_resource, run, level, definition)
        except (Skipped, Abandoned):
            this_pass.skipped[path] = None
        except Exception as error:
            run.scrub.learn(scope.parameters)
            await record_failure(run, path, error, definition)
            await give_back(run, path)
        (this_pass.dispositions.built if built else this_pass.dispositions.stopped).add(path)
        return built

    for name, definition in scope.definitions.items():
        this_pass.note_policies(join(level.path, name), definition)
        tasks[name] = run.scheduler.spawn(build_when_ready(definition))
    return all([await task for task in tasks.values()])


async def _build(build_resource: BuildResource, run: Run, level: Level, definition: Definition) -> bool:
    path = join(level.path, definition.name)

    def changes_something(evaluated: Evaluated) -> bool:
        current = run.ledger.current(path)
        return not current or current.unhealthy or (not current.template and current.written != evaluated.written)

    run.this_pass.budget.require_room()
    evaluated = await evaluate_fresh(
        run, level.path, lambda reader: level.scope.evaluate(definition, reader), changes_something
    )
    run.this_pass.budget.add_resource(path, definition, evaluated)
    place = Place(level, path, definition, evaluated)
    if not isinstance(definition.implementation, ResourceType):
        return await build_container(run, place, partial(_build_level, build_resource))
    await build_resource(run, place, definition.implementation)
    return True
