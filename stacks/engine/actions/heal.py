"""A heal is the usual walk toward the revision that the stack has reached, over only the paths in its scope."""

from resources.contract import ResourceType
from stacks.engine.apply.resource import converge
from stacks.engine.evaluate.place import Place
from stacks.engine.state.run import Run


async def heal_resource(run: Run, place: Place, resource_type: ResourceType) -> None:
    """Converge a resource only if it has failed, or depends on one that has. The gate refuses the barred ones."""
    scope, path = run.job.healing, place.path
    assert scope
    current = run.ledger.current(path)
    if current and not (path in scope.failed or path in scope.following or path in scope.barred):
        run.this_pass.dispositions.staying[path] = current.id
    else:
        await converge(run, place, resource_type)
