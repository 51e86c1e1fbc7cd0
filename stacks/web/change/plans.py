"""A preview, arranged for reading: the gravest steps first."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from resources.contract import Impact
from stacks.operations.stacks.previews import adds_to_action, described, reaches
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
    Action.IMPORT: Badge("ok", "download", "Import"),
    Action.CREATE: Badge("ok", "plus", "Create"),
    Action.FIND: Badge("idle", "search", "Look for"),
    Action.REFRESH: Badge("idle", "eye", "Look at"),
    Action.KEEP: Badge("idle", "equal", "Keep"),
}
GRAVITY = {action: rank for rank, action in enumerate(BADGES)}
EFFECT_BADGES = {
    Impact.LOSES_DATA: Badge("bad", "database", "Loses data"),
    Impact.DESTROYS: Badge("bad", "trash-2", "Destroys"),
    Impact.REACHES: Badge("warn", "link", "Reaches outside"),
    Impact.INTERRUPTS: Badge("warn", "zap", "Interrupts"),
}
MOST_HARMLESS = 200
MOST_DETAILED = 50  # of the harmful steps; the others are all named, in brief


@dataclass(frozen=True)
class Plan:
    preview: Preview
    counts: list[Badge]
    steps: list[tuple[Badge, PlannedStep, list[tuple[Badge, str]]]]  # each with its effects
    in_brief: list[tuple[Badge, list[str]]]  # paths
    unlisted: int
    kept: list[PlannedStep]
    stops: list[str]
    losses: list[str]
    reaches: list[str]
    interruptions: list[str]
    irreversible: list[str]

    @classmethod
    def of(cls, preview: Preview) -> "Plan":
        things = [step for step in preview.steps if not preview.folds(step)]
        harmful = sorted(filter(_is_harmful, things), key=_gravity)
        others = sorted((step for step in things if not _is_harmful(step)), key=_gravity)
        harmless = [step for step in others if step.action is not Action.KEEP]
        counts = Counter(step.action for step in things)
        return cls(
            preview,
            [badge._replace(word=f"{badge.word} {counts[a]}") for a, badge in BADGES.items() if counts[a]],
            [(_badge(step), step, _effects(step)) for step in harmful[:MOST_DETAILED] + harmless[:MOST_HARMLESS]],
            _by_badge(harmful[MOST_DETAILED:]),
            len(harmless[MOST_HARMLESS:]),
            [step for step in others if step.action is Action.KEEP],
            sorted({step.path for step in harmful if step.action is Action.STOP}),
            sorted({step.path for step in harmful if step.loses_data}),
            sorted({step.path for step in harmful if reaches(step)}),
            sorted({step.path for step in harmful if step.interrupts}),
            [step.path for step in harmful if step.irreversible],
        )

    @property
    def shortages(self) -> list[str]:
        return [need.text for need in self.preview.quotas if need.short]

    @property
    def surely_loses(self) -> bool:
        return any(step.certain and step.loses_data for step in self.preview.steps)

    @property
    def surely_interrupts(self) -> bool:
        return any(step.certain and step.interrupts for step in self.preview.steps)


def _is_harmful(step: PlannedStep) -> bool:
    return bool(step.effects) or step.destroys or step.loses_data or step.action is Action.STOP


def _effects(step: PlannedStep) -> list[tuple[Badge, str]]:
    """Return a badge and a sentence for each effect that the step's own badge does not already say, gravest first."""
    told = [effect for effect in step.effects if adds_to_action(effect, step.action)]
    shown = [(badge, described(e)) for impact, badge in EFFECT_BADGES.items() for e in told if e.impact is impact]
    if step.loses_data and all(effect.impact is not Impact.LOSES_DATA for effect in told):
        shown.insert(0, (EFFECT_BADGES[Impact.LOSES_DATA], "what is stored in it goes with it"))
    return shown


def _by_badge(steps: list[PlannedStep]) -> list[tuple[Badge, list[str]]]:
    paths = defaultdict(list)
    for step in steps:
        marks = dict.fromkeys([badge.word.lower() for badge, _ in _effects(step)] + ["no way back"] * step.irreversible)
        paths[_badge(step)].append(step.path + (f" ({', '.join(marks)})" if marks else ""))
    return list(paths.items())


def _gravity(step: PlannedStep) -> tuple[bool, bool, bool, int]:
    return step.action is not Action.STOP, not step.loses_data, not step.destroys, GRAVITY[step.action]


def _badge(step: PlannedStep) -> Badge:
    badge = BADGES[step.action]
    if step.action is Action.UPDATE and (step.loses_data or step.destroys):
        badge = badge._replace(tone="bad")
    return badge if step.certain else badge._replace(word=f"May {badge.word.lower()}")
