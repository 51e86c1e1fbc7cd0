"""A preview, arranged for reading: the gravest steps first."""

from collections import Counter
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
MOST_HARMLESS = 200  # steps that destroy something are always all shown


@dataclass(frozen=True)
class Plan:
    preview: Preview
    counts: list[Badge]
    steps: list[tuple[Badge, PlannedStep]]
    unlisted: int
    kept: list[PlannedStep]
    losses: list[str]
    irreversible: list[str]

    @classmethod
    def of(cls, preview: Preview) -> "Plan":
        things = [step for step in preview.steps if not step.container or step.action is Action.STOP]
        changes = sorted((step for step in things if step.action is not Action.KEEP), key=_gravity)
        shown = changes[: sum(step.destroys or step.action is Action.STOP for step in changes) + MOST_HARMLESS]
        counts = Counter(step.action for step in things)
        return cls(
            preview,
            [badge._replace(word=f"{badge.word} {counts[a]}") for a, badge in BADGES.items() if counts[a]],
            [(_badge(step), step) for step in shown],
            len(changes) - len(shown),
            [step for step in things if step.action is Action.KEEP],
            [step.path for step in changes if step.loses_data],
            [step.path for step in changes if step.irreversible],
        )


def _gravity(step: PlannedStep) -> tuple[bool, int]:
    return not step.loses_data, GRAVITY[step.action]


def _badge(step: PlannedStep) -> Badge:
    badge = BADGES[step.action]
    return badge if step.certain else badge._replace(word=f"May {badge.word.lower()}")
