"""A preview, arranged for reading: the gravest steps first."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from stacks.plan.decide import Action
from stacks.plan.preview import PlannedStep, Preview
from stacks.web.badges import Badge

BADGES = {
    Action.STOP: Badge("bad", "ban", "Stop"),
    Action.DELETE: Badge("bad", "trash-2", "Delete"),
    Action.REPLACE: Badge("warn", "replace", "Replace"),
    Action.RETAIN: Badge("idle", "unlink", "Let go"),
    Action.UPDATE: Badge("busy", "pencil", "Update"),
    Action.MOVE: Badge("busy", "move-right", "Move"),
    Action.REVIVE: Badge("ok", "undo-2", "Bring back"),
    Action.CREATE: Badge("ok", "plus", "Create"),
    Action.FIND: Badge("idle", "search", "Look for"),
    Action.LOOK: Badge("idle", "eye", "Look at"),
    Action.KEEP: Badge("idle", "equal", "Keep"),
}
GRAVITY = {action: rank for rank, action in enumerate(BADGES)}
MOST_HARMLESS = 200
MOST_DETAILED = 50  # of the steps that destroy something; the others are all named, in brief


@dataclass(frozen=True)
class Plan:
    preview: Preview
    counts: list[Badge]
    steps: list[tuple[Badge, PlannedStep]]
    in_brief: list[tuple[Badge, list[str]]]  # paths
    unlisted: int
    kept: list[PlannedStep]
    losses: list[str]
    irreversible: list[str]

    @classmethod
    def of(cls, preview: Preview) -> "Plan":
        things = [step for step in preview.steps if not step.container or step.action is Action.STOP]
        changes = sorted((step for step in things if step.action is not Action.KEEP), key=_gravity)
        shown = changes[: sum(step.destroys or step.action is Action.STOP for step in changes) + MOST_HARMLESS]
        brief = [step for step in shown[MOST_DETAILED:] if step.destroys]
        detailed = shown[:MOST_DETAILED] + [step for step in shown[MOST_DETAILED:] if not step.destroys]
        counts = Counter(step.action for step in things)
        return cls(
            preview,
            [badge._replace(word=f"{badge.word} {counts[a]}") for a, badge in BADGES.items() if counts[a]],
            [(_badge(step), step) for step in detailed],
            _by_badge(brief),
            len(changes) - len(shown),
            [step for step in things if step.action is Action.KEEP],
            [step.path for step in changes if step.loses_data],
            [step.path for step in changes if step.irreversible],
        )


def _by_badge(steps: list[PlannedStep]) -> list[tuple[Badge, list[str]]]:
    paths = defaultdict(list)
    for step in steps:
        paths[_badge(step)].append(step.path + " (loses data)" * step.loses_data + " (no way back)" * step.irreversible)
    return list(paths.items())


def _gravity(step: PlannedStep) -> tuple[bool, int]:
    return not step.loses_data, GRAVITY[step.action]


def _badge(step: PlannedStep) -> Badge:
    badge = BADGES[step.action]
    return badge if step.certain else badge._replace(word=f"May {badge.word.lower()}")
