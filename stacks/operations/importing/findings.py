"""Draws conclusions from a survey: why the stack is failed, what is not carried over, and what prevents the import."""

from collections.abc import Iterator

from resources.contract import Failure, Health, InUse, ResourceType, Unreachable
from resources.heat.groups.scaling_policy import ScalingPolicy
from resources.heat.remote_stack import RemoteStack
from resources.heat.software.deployed_server import DeployedServer
from resources.heat.waiting.handles import Handle
from stacks.engine.apply.causes import MOST_OBSTACLES, obstacle
from stacks.engine.conflicts.blockers import behind_failure
from stacks.engine.state.declarations import declaration_of, holds_data, lives_outside
from stacks.engine.state.run import Run
from stacks.operations.importing.discovery import Discovered
from stacks.operations.importing.plan import Gap
from stacks.operations.importing.survey import Survey
from stacks.plan.cause import Cause
from stacks.plan.paths import join
from stacks.plan.record import Record, State, Verb


def records(survey: Survey) -> Iterator[Record]:
    for record in sorted(survey.run.ledger, key=lambda r: (r.path.split("/"), r.created)):
        retained = _is_retained(record, survey.discoveries[record.id])
        yield record.but(deletion_policy="Retain") if retained else record


def never_made(survey: Survey) -> list[str]:
    run = survey.run
    inside = (join(r.path, name) for r in run.ledger if r.state is State.CURRENT for name in r.outline)
    wanted = [*survey.target.scope.definitions, *inside]
    return [path for path in wanted if not any(r.made or r.container for r in run.ledger.at(path))]


async def causes(survey: Survey, discoveries: list[Discovered]) -> list[Cause]:
    """Returns Heat's failures that still matter, each with what is in the way today."""
    by_discovery = {(r.path, survey.discoveries[r.id].physical_id): r for r in survey.run.ledger}
    failed = [(s, by_discovery.get((s.path, s.physical_id))) for s in discoveries if s.unfinished and not s.container]
    standing = (_cause(survey.run, s, record) for s, record in failed if record or s.action != "DELETE")
    return list({cause.path: cause for cause in await survey.run.scheduler.each(standing)}.values())


async def _cause(run: Run, discovered: Discovered, record: Record | None) -> Cause:
    said = f"Heat said: {discovered.reason}" if discovered.status == "FAILED" else "Heat did not finish this."
    error = InUse(said) if discovered.action == "DELETE" else Failure(said)
    blockers = await behind_failure(run, record.but(action=Verb(discovered.action)) if record else None, error)
    return Cause(
        *(discovered.path, discovered.action, run.scrub(" ".join(said.split()))),
        *((record.file, record.line) if record else ("", 0)),
        type_name=discovered.type_name,
        record_id=record.id if record else "",
        physical_id=discovered.physical_id,
        obstacles=tuple(obstacle(run, blocker) for blocker in blockers[:MOST_OBSTACLES]),
    )


def refusals(survey: Survey) -> Iterator[str]:
    """Yields the reasons against the import. In a failed stack, a resource that does not evaluate is not one."""
    run = survey.run
    for cause in run.causes.values():
        if survey.sound or cause.kind in ("Unreachable", "Internal"):
            yield str(cause)
    for name, path, prop in survey.mistyped:
        yield f"The value given for {name} is not the one that Heat used in {prop} of {path}."
    for record in run.ledger:
        if isinstance(error := survey.unseen.get(record.id), Unreachable):
            yield f"{record.path} could not be looked at: {run.scrub(str(error))}"
        elif isinstance(declaration_of(record), RemoteStack) and record.health is Health.MISSING:
            yield f"{record.path} is a stack of its own, {record.physical_id}. Import that first, in its region."


def _is_retained(record: Record, discovered: Discovered) -> bool:
    """True if clean-up must keep a thing that has left the template, as it holds data or may be external.

    Heat does not tell the deletion policy or the external_id of such a thing.
    """
    unknown = record.state is State.RETIRED and discovered.action != "DELETE"
    return unknown and lives_outside(record) and (holds_data(record) or not discovered.made_by_heat)


def gaps(survey: Survey, discoveries: list[Discovered], left: tuple[str, ...]) -> Iterator[Gap]:
    """Yields what is not carried over as it was. `left` are the unsupported types."""
    seeded = {id(discovered) for discovered in survey.discoveries.values()}
    for discovered in discoveries:
        thing = f"{discovered.type_name} {discovered.physical_id}".strip()
        if discovered.type_name in left:
            yield Gap(
                discovered.path, f"{thing} stays in the cloud, unmanaged. Its id is kept; its attributes are null."
            )
        elif id(discovered) not in seeded and discovered.kind is None and discovered.physical_id:
            yield Gap(
                discovered.path, f"{thing} is of no type that is known here. Delete it by hand if it still exists."
            )
    for record in survey.run.ledger:
        yield from (Gap(record.path, text) for text in _of_record(survey, record, survey.discoveries[record.id]))


def _of_record(survey: Survey, record: Record, discovered: Discovered) -> Iterator[str]:
    kind = declaration_of(record)
    if error := survey.unseen.get(record.id):
        yield f"It could not be looked at, so the next update looks first: {survey.run.scrub(str(error))}"
    if _is_retained(record, discovered):
        yield "Heat does not tell its deletion policy, so clean-up will retain it and list it as a leftover."
    elif record.state is State.RETIRED and lives_outside(record) and discovered.action != "DELETE":
        yield "Heat does not tell its deletion policy. Clean-up will delete it, unless you skip and retain it."
    if not survey.sound and discovered.applied is None and isinstance(kind, ResourceType) and not record.external:
        taken = "to be as the template says" if record.id in survey.settled else "to have none"
        yield f"Heat's events no longer say which properties it was given, so it is taken {taken}."
    if discovered.status == "FAILED" and not discovered.unfinished and not record.unhealthy and not record.container:
        yield f"Heat has it as {discovered.action}_FAILED. It looks sound, so mark it unhealthy to have it replaced."
    if record.state is State.CURRENT:
        yield from _of_guests(record)


def _of_guests(record: Record) -> Iterator[str]:
    kind = declaration_of(record)
    if record.values.get("user_data_format") == "SOFTWARE_CONFIG" or isinstance(kind, DeployedServer):
        yield "Its agent still polls Heat, so it gets no new deployment until it is given its new os_collect_config."
    elif isinstance(kind, Handle):
        yield "Guests that have its old address still signal to Heat. Servers made from now on get the new one."
    elif isinstance(kind, ScalingPolicy):
        yield "It has a new URL. Whatever calls the old one still scales the group through Heat."
    elif record.values.get("save_private_key") and not record.values.get("public_key"):
        yield from () if record.attributes.get("private_key") else ["Heat did not give its private key."]
