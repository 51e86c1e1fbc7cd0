"""Healing, for a project and for one stack."""

from typing import Any

from resources.schema import Boolean, Integer, ListOf, Map, Text
from stacks.api.calls import Call, endpoint, root_of
from stacks.api.own.answers import texts
from stacks.api.times import stamp
from stacks.models import Disks, HealEntry, Role, Stack, heal_policy
from stacks.operations import healing
from stacks.operations.stacks.tree import StackNode

MOST_ENTRIES = 200


def _limit(doc: str) -> Integer:
    return Integer(doc=doc, minimum=1, maximum=healing.LARGEST_LIMIT)


POLICY = {
    "enabled": Boolean(doc="Replace what a check finds missing or broken."),
    "stopped": Boolean(doc="Count a stopped server as broken."),
    "disks": Text(doc="Whose local disk may be deleted with a broken server.", allowed=tuple(Disks.values)),
    "most_at_once": _limit("Stop if more of a stack's resources than this have failed."),
    "most_per_hour": _limit("The most replacements in one stack in an hour."),
}
PROJECT_POLICY = {**POLICY, "most_stacks": _limit("Stop if more of the project's stacks than this have failed.")}
STANDING = {
    "inherited": Boolean(doc="The stack follows its project's policy."),
    "approver": Text(doc="Who approved that it heals under an approval rule, if anybody did."),
}
ENTRY = {
    **texts(stack_id="The stack.", stack_name="Its name.", creation_time="When.", summary="What was done, or why not."),
    **texts(state="healing, healed, failed, superseded, left or stopped."),
    "standing": Boolean(doc="It is why the stack is not being healed now."),
    "operation": Integer(doc="The heal that was started, if one was."),
}
HEALING = {
    "healing": Map({**PROJECT_POLICY, **STANDING}),
    "warnings": ListOf(Text(), doc="What keeps the policy from having the effect that one would expect."),
    "log": ListOf(Map(ENTRY), doc=f"The latest {MOST_ENTRIES} entries, the newest first."),
}


@endpoint(Role.VIEWER, gives=HEALING)
def show(call: Call, level: StackNode) -> Any:
    """Shows whether a stack heals by itself, and what healing did."""
    return _shown(call, root_of(level))


@endpoint(Role.OPERATOR, body=POLICY, strict=True, gives=HEALING)
def change(call: Call, level: StackNode) -> Any:
    """Gives a stack a healing policy of its own. Fields that are left out stay as they are."""
    healing.set_policy(call.actor, root_of(level), **call.body)
    return _shown(call, root_of(level))


@endpoint(Role.OPERATOR, gives=HEALING)
def inherit(call: Call, level: StackNode) -> Any:
    """Makes a stack follow its project's healing policy again."""
    healing.follow_project(call.actor, root_of(level))
    return _shown(call, root_of(level))


@endpoint(Role.VIEWER, gives=HEALING)
def show_for_project(call: Call) -> Any:
    """Shows whether the project's stacks heal by themselves, and what healing did."""
    return _shown(call, None)


@endpoint(Role.ADMIN, body=PROJECT_POLICY, strict=True, gives=HEALING)
def change_for_project(call: Call) -> Any:
    """Sets the healing policy of the stacks that have none of their own. Fields that are left out stay as they are."""
    healing.set_policy(call.actor, None, **call.body)
    return _shown(call, None)


def _shown(call: Call, stack: Stack | None) -> dict[str, Any]:
    project = call.actor.project
    policy, log = heal_policy(project.id, stack.id if stack else None), healing.log_of(project, stack)
    standing = set(healing.standing_in(log).values_list("id", flat=True))
    fields = {name: getattr(policy, name) for name in POLICY} | {"most_stacks": heal_policy(project.id).most_stacks}
    return {
        "healing": fields | {"inherited": bool(stack and not policy.stack_id), "approver": policy.approver},
        "warnings": healing.gaps(project, stack),
        "log": [_row(entry) | {"standing": entry.id in standing} for entry in log[:MOST_ENTRIES]],
    }


def _row(entry: HealEntry) -> dict[str, Any]:
    return {
        "stack_id": entry.stack_id,
        "stack_name": entry.stack.name,
        "creation_time": stamp(entry.created_at),
        "state": healing.state_of(entry),
        "summary": healing.text_of(entry),
        "operation": entry.operation_id,
    }
