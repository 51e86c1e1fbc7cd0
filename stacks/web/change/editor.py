"""What the editor does with a draft: edit, then merge if need be, then preview, then confirm."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse

from resources.contract import Failure
from stacks.engine.evaluate.programs import load_program
from stacks.engine.lifecycle.start import identity_of
from stacks.hot import Invalid, Problem, Program, Source, validate
from stacks.models import PlanKind, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import destroys, needs_approval
from stacks.operations.approvals.wishes import Wish
from stacks.operations.errors import Absent, BadRequest, Conflict, NeedsApproval
from stacks.operations.repairs.moving import possible_moves, preview_with_moves, update_with_moves
from stacks.operations.stacks.changes import create_stack, require_free_name, update_stack
from stacks.operations.stacks.checksums import steps_digest
from stacks.operations.stacks.drafts import draft_stack
from stacks.operations.stacks.locking import (
    again_after_a_check,
    require_not_being_deleted,
    require_unchanged,
    wait_out_scheduled_check,
)
from stacks.operations.stacks.previews import preview_update
from stacks.operations.stacks.reading import numbered
from stacks.operations.templates.groups import stored_groups
from stacks.operations.templates.sources import with_fetched_files
from stacks.plan.preview import Preview
from stacks.web.change.autosave import Autosave
from stacks.web.change.confirming import STALE, Question, reason_in
from stacks.web.change.draft import Draft, File
from stacks.web.change.merge import unsettled_conflicts
from stacks.web.change.merging import MergePage
from stacks.web.change.parameters import ParameterForm, no_longer_hidden
from stacks.web.change.plans import Plan
from stacks.web.change.uploads import uploaded, with_upload
from stacks.web.pages import asked, asked_number, page
from stacks.web.plans.proposing import proposed, wants_a_plan


@dataclass(frozen=True)
class Editor:
    request: HttpRequest
    actor: Actor
    stack: Stack | None  # none for a create
    base: Source | None  # the revision that the draft began from
    autosave: Autosave

    @classmethod
    def of(
        cls, request: HttpRequest, actor: Actor, stack: Stack | None, draft: Draft, autosave: Autosave | None = None
    ) -> Self:
        base = numbered(stack, draft.origin.revision).source() if stack and draft.origin else None
        return cls(request, actor, stack, base, autosave or Autosave(request, actor, stack))

    @property
    def address(self) -> str:
        return (
            reverse("update", args=[self.stack.id]) if self.stack else reverse("create", args=[self.actor.project.id])
        )

    def answer(self, draft: Draft) -> HttpResponse:
        """Answer a post from the editor or the preview. Whatever goes wrong, the person gets their draft back."""
        wish = asked(self.request, "do")
        if wish == "validate":
            return self._page("change/findings.html", **self._findings(draft))
        if wish == "discard":
            self.autosave.save(None)
            return redirect(self.address)
        if wish == "take-over":
            self.autosave.take_over()
        if "draft" in self.request.POST:
            self.autosave.recognise(draft)
        else:
            self._save(draft)
        if wish == "save":
            answer = {"state": self.autosave.state, "stamp": self.autosave.window.stamp, "news": self._news(draft)}
            return JsonResponse(answer)
        try:
            return self._do(draft, wish)
        except Invalid as invalid:
            return self.edit(draft, invalid.problems)
        except (Absent, BadRequest, Conflict, Failure, NeedsApproval) as refusal:
            return self.edit(draft, [Problem(str(refusal))])

    def _do(self, draft: Draft, wish: str) -> HttpResponse:
        if wish == "upload":
            return self.edit(*with_upload(draft, *uploaded(self.request), self.base))
        if wish == "add":
            added = File(f"file-{len(draft.files) + 1}.yaml", "")
            return self.edit(replace(draft, files=(*draft.files, added)), opened=added.name)
        if removal := re.fullmatch(r"remove-(\d{1,5})", wish):
            kept = tuple(file for number, file in enumerate(draft.files) if number != int(removal[1]))
            return self.edit(replace(draft, files=kept or Draft.files))
        if wish in ("edit", "take-over"):
            return self.edit(draft)
        if self._news(draft):
            return self._merge(draft)
        if wish in ("compare", "merge", "overrule") or unsettled_conflicts(draft):
            return self.edit(draft)
        if mistakes := self._mistakes(draft):
            return self.edit(draft, mistakes=mistakes)
        if wish not in ("confirm", "propose"):
            draft = self._with_fetched_files(draft)
        if wish != "confirm" or not self.stack:
            return self.preview(draft, confirmed=wish in ("confirm", "propose"))
        if draft.moves:  # they edit records, so they cannot overtake a check
            wait_out_scheduled_check(self.stack)
        return again_after_a_check(self.stack, lambda: self.preview(draft, confirmed=True))

    def _with_fetched_files(self, draft: Draft) -> Draft:
        """Add the files that the draft names by address and lacks, so that what is previewed is what is confirmed."""
        source = draft.source(self.base)
        fetched = [File(*file) for file in with_fetched_files(source).files.items() if file[0] not in source.files]
        return replace(draft, files=(*draft.files, *fetched))

    def _save(self, draft: Draft) -> None:
        untouched = Draft.at(draft.origin, self.base) if draft.origin and self.base else Draft()
        self.autosave.save(None if draft.contents() == untouched.contents() else draft)

    def _news(self, draft: Draft) -> str:
        """Say who has changed the stack since the draft began. Until that is merged, the draft gets no preview."""
        return draft.origin.news(self.stack) if self.stack and draft.origin else ""

    def _merge(self, draft: Draft) -> HttpResponse:
        assert self.stack and self.base
        merging = MergePage(self.request, self.actor, self.stack, draft, self.base)
        if not (merged := merging.merged()):
            return self._page("change/merge.html", **merging.context())
        if asked(self.request, "do") == "merge":
            messages.success(self.request, "The merge is done. Look your draft over, then preview it.")
        return replace(self, base=merging.theirs).edit(merged)

    def _mistakes(self, draft: Draft) -> dict[str, str]:
        """Return what is wrong with the name, the tags and the timeout, by the name of each one's field."""
        checks: dict[str, Callable[[], object]] = {
            "name": lambda: None if self.stack else require_free_name(self.actor, draft.name),
            "tags": draft.tag_list,
            "timeout": draft.minutes,
        }
        mistakes = {}
        for name, check in checks.items():
            try:
                check()
            except (BadRequest, Conflict) as refusal:
                mistakes[name] = str(refusal)
        return mistakes

    def edit(
        self,
        draft: Draft,
        problems: Sequence[Problem] = (),
        opened: str = "",
        mistakes: Mapping[str, str] | None = None,
    ) -> HttpResponse:
        self.autosave.new_page()
        if self.request.method == "POST":
            self._save(draft)
        findings, names = self._findings(draft, problems), [file.name for file in draft.files]
        opened = opened or next((p.file for p in findings["problems"] if p.file in names and not p.warning), names[0])
        context = {
            "opened": names.index(opened) if opened in names else 0,
            "mistakes": mistakes,
            "autosave": self.autosave,
            "news": self._news(draft),
        }
        response = self._page("change/editor.html", **findings, **context)
        response["Cache-Control"] = "no-store"  # Back must fetch the saved draft, and not show an older copy
        return response

    def _findings(self, draft: Draft, problems: Sequence[Problem] = ()) -> dict[str, Any]:
        """Return the context of what each check of the files renews: the problems and the parameters' form."""
        program, found = self._examine(draft)
        problems = sorted(dict.fromkeys([*problems, *found]), key=lambda problem: problem.warning)
        form = ParameterForm(program, draft, self.base, problems) if program else None
        return {
            "draft": draft,
            "problems": problems,
            "errors": sum(not problem.warning for problem in problems),
            "readable": program is not None,
            "groups": form.groups() if form else [],
            "set_aside": draft.set_aside(program.template.parameters if program else ()),
        }

    def preview(self, draft: Draft, *, confirmed: bool = False) -> HttpResponse:
        source, objection = draft.source(self.base), ""
        if exposed := no_longer_hidden(load_program(source), draft, self.base):
            raise Invalid(exposed)
        preview = self._preview_of(draft, source)
        if (moves := self._chosen_moves(draft, preview)) != draft.moves:
            draft = replace(draft, moves=moves)
            preview = self._preview_of(draft, source)
        elif confirmed:
            objection = self._objection(preview)
            if not objection and wants_a_plan(self.request):  # the draft stays, in case the plan is rejected
                kind = PlanKind.UPDATE if self.stack else PlanKind.CREATE
                wish = Wish(kind, draft.name, source, draft.options(), draft.moves)
                return proposed(
                    self.request, self.actor, self.stack, wish, reason_in(self.request), steps_digest(preview)
                )
            if not objection:
                stack = self._apply(draft, source, preview)
                self.autosave.save(None)
                return redirect("stack", stack.id)
        verb, name = ("Update", self.stack.name) if self.stack else ("Create", draft.name)
        question = Question(f"{verb} {name}", "Nothing has been changed yet. This is what would happen.", verb)
        context = {
            "question": question,
            "plan": Plan.of(preview),
            "objection": objection,
            "needs_approval": needs_approval(
                self.stack or Stack(project=self.actor.project), destroying=destroys(preview)
            ),
            "storable": not (self.stack and self.stack.busy),
            "encrypted": draft.encrypted(),
            "origin": draft.origin,
            "moves": list(draft.moves.items()),
            "renames": list(possible_moves(self.stack, preview).items()) if self.stack else [],
        }
        return self._page("change/preview.html", **context)

    def _preview_of(self, draft: Draft, source: Source) -> Preview:
        options = draft.options()
        if self.stack is None:
            return draft_stack(self.actor, draft.name, source, options)[1]
        require_not_being_deleted(self.stack)
        if draft.moves:
            return preview_with_moves(self.actor, self.stack, source, draft.moves, converge=draft.converge)
        return preview_update(self.actor, self.stack, source, converge=draft.converge)

    def _chosen_moves(self, draft: Draft, preview: Preview) -> dict[str, str]:
        """Return the draft's moves, after the click on the preview that adds one, adds all, or takes one back."""
        moves = {path: to for path, to in draft.moves.items() if path != asked(self.request, "unmove")}
        one, every = asked(self.request, "move"), asked(self.request, "do") == "move-all"
        if self.stack and (one or every):
            moves |= {path: to for path, to in possible_moves(self.stack, preview).items() if every or path == one}
        return moves

    def _objection(self, preview: Preview) -> str:
        try:
            if self.stack:
                require_unchanged(self.stack, asked_number(self.request, "seen"))
        except Conflict as conflict:
            return str(conflict)
        return "" if asked(self.request, "checksum") == preview.checksum else STALE

    def _apply(self, draft: Draft, source: Source, preview: Preview) -> Stack:
        seen = asked_number(self.request, "seen") if self.stack else None
        options = replace(draft.options(), reason=reason_in(self.request), confirmed=preview, seen_operation=seen)
        if self.stack is None:
            return create_stack(self.actor, draft.name, source, options)
        if draft.moves:
            update_with_moves(self.actor, self.stack, source, draft.moves, options)
        else:
            update_stack(self.actor, self.stack, source, options)
        return self.stack

    def _examine(self, draft: Draft) -> tuple[Program | None, list[Problem]]:
        """Return the draft's program, and the problems that show without the cloud or every parameter's value."""
        if not any(file.text.strip() for file in draft.files):
            return None, []
        if unsettled := unsettled_conflicts(draft):
            return None, unsettled
        try:
            program = load_program(draft.without_parameters(self.base))
            stack = self.stack or Stack(project=self.actor.project, name="stack")
            report = validate(
                load_program(draft.source(self.base)),
                identity_of(stack),
                require_parameters=False,
                judge_values=True,
                groups=stored_groups(stack),
            )
        except Invalid as invalid:
            return None, invalid.problems
        return program, [*report.problems, *no_longer_hidden(program, draft, self.base), *report.warnings]

    def _page(self, template: str, **context: object) -> HttpResponse:
        return page(self.request, self.actor, template, stack=self.stack, address=self.address, **context)
