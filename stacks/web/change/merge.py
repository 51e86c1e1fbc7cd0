"""Merges a draft with what somebody else has done to its stack since it began."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from resources.values import MASK
from stacks.engine.evaluate.programs import load_program
from stacks.hot import Invalid, Problem, Source
from stacks.operations.stacks.line_merge import hunks
from stacks.operations.templates.layout import laid_out
from stacks.web.change.draft import Draft, File, Use, as_text, declared_in, files_of
from stacks.web.change.origin import Origin

MARKERS = ("<<<<<<< your draft", "======= their change", ">>>>>>> end of the conflict")
MARKER_LINE = re.compile(f"^({'|'.join(MARKERS)})$", re.MULTILINE)
ROOT = ""  # the main template's key, as each side may give it another name
CONTEXT = 3  # lines shown above a conflict
USES: dict[str, str] = {
    Use.ENVIRONMENT: "An environment",
    Use.INLINE: "An environment",
    Use.FILE: "A nested template or other file",
}


class Choice(StrEnum):
    MINE = "mine"
    THEIRS = "theirs"
    BOTH = "both"  # their lines, then mine
    MARKED = "marked"  # both between markers, to be edited by hand


@dataclass(frozen=True)
class MergeConflict:
    subject: str
    mine: str
    theirs: str
    choices: tuple[Choice, ...] = (Choice.MINE, Choice.THEIRS)
    above: str = ""  # the lines before it
    chosen: Choice | None = None


class Merge:
    """`draft` has both sides' changes, once every one of `conflicts` is chosen.

    `answers` holds the choices made so far, by each conflict's position. With `overrule` the draft stays as it is, and
    only its origin changes.
    """

    def __init__(
        self, mine: Draft, base: Source, theirs: Source, now: Origin, answers: Mapping[int, str], *, overrule: bool
    ) -> None:
        assert mine.origin
        self._answers, self._overrule = answers, overrule
        self._without_layout = {file.name for file in files_of(theirs) if file.sent_as_data}
        self.conflicts: list[MergeConflict] = []
        was, new = Draft.at(mine.origin, base), Draft.at(now, theirs)
        undone_since = mine.origin.undone_since or (mine.origin.revision if overrule else 0)
        self.draft = replace(mine, origin=replace(now, undone_since=undone_since), moves={})
        if not overrule:
            self.draft = replace(
                self.draft,
                files=self._files(*map(_by_key, (was, mine, new))),
                tags=_merged_tags(was, mine, new),
                timeout=self._value("The timeout", was.timeout, mine.timeout, new.timeout),
                auto_rollback=new.auto_rollback if mine.auto_rollback == was.auto_rollback else mine.auto_rollback,
            )
        self.draft = replace(self.draft, typed=self._parameters(mine, base, theirs)).sealing()

    def _choose(self, conflict: MergeConflict) -> Choice | None:
        answer = self._answers.get(len(self.conflicts))
        chosen = next((choice for choice in conflict.choices if choice == answer), None)
        self.conflicts.append(replace(conflict, chosen=chosen))
        return chosen

    def _value(self, subject: str, was: str, mine: str, theirs: str, words: Mapping[str, str] | None = None) -> str:
        if mine in (was, theirs):
            return theirs
        if theirs == was:
            return mine
        shown = [(words or {}).get(value, value) for value in (mine, theirs)]
        return theirs if self._choose(MergeConflict(subject, shown[0], shown[1])) is Choice.THEIRS else mine

    def _files(self, was: dict[str, File], mine: dict[str, File], theirs: dict[str, File]) -> tuple[File, ...]:
        # The order counts, as each environment overrides those before it.
        reordered = [key for key in mine if key in was] != [key for key in was if key in mine]
        keys = [*mine, *theirs] if reordered else [*theirs, *mine]
        merged = (self._file(was.get(key), mine.get(key), theirs.get(key)) for key in dict.fromkeys([ROOT, *keys]))
        return tuple(filter(None, merged))

    def _file(self, was: File | None, mine: File | None, theirs: File | None) -> File | None:
        if mine in (was, theirs):
            return theirs
        if theirs == was:
            return mine
        if mine is None or theirs is None:
            assert was
            texts = [file.text if file else "" for file in (mine, theirs)]
            subject = f"{was.name}, which {'they' if mine else 'you'} removed and {'you' if mine else 'they'} changed"
            return theirs if self._choose(MergeConflict(subject, texts[0], texts[1])) is Choice.THEIRS else mine
        was = was or File(mine.name, "", "")
        name = self._value("The name of the main template", was.name, mine.name, theirs.name)
        use = self._value(f"The use of {mine.name}", was.use, mine.use, theirs.use, USES)
        # If a client sent their text as data, the comments and layout that it lacks are no change of theirs.
        original = laid_out(was.text) if theirs.name in self._without_layout else was.text
        return File(name, self._text(mine.name, original, mine.text, theirs.text), use)

    def _text(self, name: str, was: str, mine: str, theirs: str) -> str:
        lines: list[str] = []
        line = 1  # in my text
        for hunk in hunks(was.split("\n"), mine.split("\n"), theirs.split("\n")):
            merged = hunk.merged
            if merged is None:
                outcomes = {
                    Choice.MINE: hunk.mine,
                    Choice.THEIRS: hunk.theirs,
                    **({} if hunk.base else {Choice.BOTH: hunk.theirs + hunk.mine}),
                    Choice.MARKED: [MARKERS[0], *hunk.mine, MARKERS[1], *hunk.theirs, MARKERS[2]],
                }
                sides = "\n".join(hunk.mine), "\n".join(hunk.theirs)
                above = "\n".join(mine.split("\n")[max(line - 1 - CONTEXT, 0) : line - 1])
                conflict = MergeConflict(f"{name}, line {line}", *sides, tuple(outcomes), above)
                merged = outcomes[self._choose(conflict) or Choice.MARKED]
            lines += merged
            line += len(hunk.mine)
        return "\n".join(lines)

    def _parameters(self, mine: Draft, base: Source, theirs: Source) -> dict[str, str]:
        """Return the merged parameters' fields. An empty field of a hidden parameter means the stack's own value."""
        before, after, typed = _Parameters.of(base), _Parameters.of(theirs), {}
        hidden = before.hidden | after.hidden | _hidden_in(mine, base)
        for name in {**before.given, **after.given, **mine.typed}:
            was, their_text = before.given.get(name, ""), after.given.get(name, "")
            text = mine.typed.get(name) or (was if name in before.hidden else "")
            # A parameter that they removed keeps its value, in case the merged template still has it.
            if name in after.in_effect and not self._overrule:
                in_effect = after.in_effect[name]
                if text == was:
                    text = their_text
                elif in_effect not in (before.in_effect.get(name), text) and text != their_text:
                    shown = (MASK, MASK) if name in hidden else (text, in_effect)
                    if self._choose(MergeConflict(f"The parameter {name}", *shown)) is Choice.THEIRS:
                        text = their_text
            if text and not (name in after.hidden and text == their_text):
                typed[name] = text
        return typed


@dataclass(frozen=True)
class _Parameters:
    """A revision's parameters as text, the hidden ones included."""

    given: dict[str, str]  # beside the files
    in_effect: dict[str, str]  # given, or else from an environment or the default
    hidden: set[str]

    @classmethod
    def of(cls, source: Source) -> "_Parameters":
        if not (declared := declared_in(source)):
            return cls({}, {}, set())
        environment = load_program(source).environment
        values = {**environment.parameter_defaults, **environment.parameters}
        in_effect = {name: values.get(name, parameter.default) for name, parameter in declared.items()}
        return cls(
            {name: as_text(value, declared[name]) for name, value in source.parameters.items() if name in declared},
            {name: "" if value is None else as_text(value, declared[name]) for name, value in in_effect.items()},
            {name for name, parameter in declared.items() if parameter.hidden},
        )


def unsettled_conflicts(draft: Draft) -> list[Problem]:
    """Return a problem for each file that still has a conflict's marker. In a script, nothing else would notice it."""
    hint = "Keep the lines that you want, and remove the three markers."
    return [
        Problem("this conflict is not settled", file.name, file.text.count("\n", 0, found.start()) + 1, suggestion=hint)
        for file in draft.files
        if (found := MARKER_LINE.search(file.text))
    ]


def _by_key(draft: Draft) -> dict[str, File]:
    """Raises `Invalid` if the files cannot be told apart."""
    root = draft.root()
    return {ROOT if file.name == root else file.name: file for file in draft.tidied().files}


def _merged_tags(was: Draft, mine: Draft, theirs: Draft) -> str:
    removed = set(was.tag_words()) - (set(mine.tag_words()) & set(theirs.tag_words()))
    return ", ".join(tag for tag in dict.fromkeys([*theirs.tag_words(), *mine.tag_words()]) if tag not in removed)


def _hidden_in(draft: Draft, base: Source) -> set[str]:
    try:
        return {name for name, declared in declared_in(draft.without_parameters(base)).items() if declared.hidden}
    except Invalid:
        return set()
