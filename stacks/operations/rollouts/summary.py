"""A rollout as its page and the API show it: the combined preview, and the failures by cause."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from resources.contract import Impact
from stacks.models import Revision, Rollout, RolloutTarget, Stack, TargetState
from stacks.operations.access import Actor
from stacks.operations.approvals.review import Differences, differences_from
from stacks.operations.rollouts.change import Change
from stacks.operations.stacks.causes import CauseGroup, by_cause
from stacks.operations.stacks.previews import preview_from
from stacks.plan.quotas import QuotaNeed

GRAVITY = (Impact.LOSES_DATA, Impact.DESTROYS, Impact.REACHES)
SHOWN_COLUMNS = ("rollout_id", "state", "note", "batch", "likeness", "approver", "operation_id", "stack__name")


class Loss(NamedTuple):
    """One effect, at the same paths in each of some stacks."""

    impact: Impact
    detail: str
    paths: list[str]
    stacks: list[Stack]


@dataclass(frozen=True)
class Summary:
    rollout: Rollout

    @cached_property
    def targets(self) -> list[RolloutTarget]:
        return list(self.rollout.targets.select_related("stack").only(*SHOWN_COLUMNS).order_by("id"))

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(target.state for target in self.targets)
        return {state: found[state] for state in TargetState.values}

    @property
    def approvers(self) -> list[str]:
        return sorted({target.approver for target in self.targets} - {""})

    def causes(self, state: TargetState) -> list[CauseGroup]:
        return by_cause((target.stack, target.note) for target in self.targets if target.state == state)

    @cached_property
    def losses(self) -> list[Loss]:
        """Every loss in the stacks that wait, the gravest first."""
        stacks: dict[tuple[str, ...], dict[Stack, None]] = defaultdict(dict)
        for target in self._waiting:
            for loss in self._losses[target.id]:
                stacks[tuple(loss)][target.stack] = None
        paths = defaultdict(list)
        for (impact, path, detail), struck in stacks.items():
            paths[Impact(impact), detail, tuple(struck)].append(path)
        losses = (Loss(impact, detail, at, list(struck)) for (impact, detail, struck), at in paths.items())
        return sorted(losses, key=lambda loss: (GRAVITY.index(loss.impact), -len(loss.stacks)))

    @cached_property
    def groups(self) -> list[list[RolloutTarget]]:
        """The stacks that wait, grouped by alike plans. Those with losses come first, and then the largest."""
        alike = defaultdict(list)
        for target in self._waiting:
            alike[target.likeness].append(target)
        return sorted(alike.values(), key=lambda group: (not self._losses[group[0].id], -len(group)))

    @property
    def _waiting(self) -> list[RolloutTarget]:
        return [target for target in self.targets if target.state == TargetState.WAITING]

    @cached_property
    def _losses(self) -> dict[int, list[list[str]]]:
        return dict(self.rollout.targets.values_list("id", "losses"))


def quota_warning(rollout: Rollout) -> str:
    """Say which quotas the waiting stacks may exceed together; empty if none.

    The sum is the most that they need, as a replacement gives back what its original had before the next batch.
    """
    totals: dict[tuple[str, str, str], QuotaNeed] = {}
    waiting = rollout.targets.filter(state=TargetState.WAITING).order_by("id")
    for project, plan in waiting.values_list("stack__project__name", "plan").iterator():
        for need in preview_from(plan | {"steps": ()}).quotas:
            earlier = totals.get(key := (project, need.service, need.name))
            totals[key] = replace(need, needed=need.needed + (earlier.needed if earlier else 0))
    short = [
        f"{n.needed} {n.unit} in project {key[0]}, which has {n.free} free" for key, n in totals.items() if n.short
    ]
    return f"There may not be enough quota. Together the stacks can need {'; '.join(short)}." if short else ""


def source_differences(actor: Actor, rollout: Rollout, target: RolloutTarget) -> Differences:
    """Return the files and the parameters that the rollout changes in one stack, as this reader may see them."""
    if not (base := Revision.objects.filter(stack_id=target.stack_id, number=target.plan["base"] or 0).first()):
        return [], []
    source = Change(**rollout.change).laid_over(base.source())
    return differences_from(actor, base, replace(source, files={**source.files, **target.plan.get("by_url", {})}))
