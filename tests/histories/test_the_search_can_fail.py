"""Puts each of the five original faults back, and expects the search to catch it."""

import pytest

from stacks.engine.actions import check
from stacks.engine.apply import container
from stacks.engine.apply.resource import Convergence
from stacks.hot import Invalid
from stacks.plan import decide
from tests.histories.test_histories import search

pytestmark = pytest.mark.long


def a_failed_delete_counts_as_broken(patch):
    patch.setattr(decide, "_sound", lambda record, seen: record.action != "DELETE" and record.made)


def old_properties_meet_the_new_file(patch):
    build = container._build_template

    async def validating(run, place, template, record, *rest):
        if record.made and set(template.parameters) - set(record.values):
            raise Invalid([])
        return await build(run, place, template, record, *rest)

    patch.setattr(container, "_build_template", validating)


def identity_is_the_spelling(patch):
    judge = decide._judge

    def by_spelling(record, wanted, known):
        if record.path in renamed and record.operation != known.operation:
            return decide.Step(decide.Action.REPLACE, record)
        return judge(record, wanted, known)

    def noting(run, place, implementation, existing):
        renamed.discard(f"{place.path}/only")
        if existing and existing.type_name != place.definition.type_name:
            renamed.add(f"{place.path}/only")
        return open_container(run, place, implementation, existing)

    renamed, open_container = set(), container._open
    patch.setattr(container, "_open", noting)
    patch.setattr(decide, "_judge", by_spelling)


def old_values_already_name_the_new_port(patch):
    update = Convergence._update

    async def blind(self, step, record):
        names = step.difference.names - {"networks"}
        self.run.ledger.change(record.id, released=())
        difference = type(step.difference)(step.difference.values, names)
        return await update(self, decide.Step(step.action, record, step.because, difference), record)

    patch.setattr(Convergence, "_update", blind)


def check_blanks_nested_outputs(patch):
    report = check._report_what_was_never_made

    def blanking(run):
        for record in run.ledger:
            if record.container:
                run.ledger.change(record.id, attributes={})
        report(run)

    patch.setattr(check, "_report_what_was_never_made", blanking)


@pytest.mark.parametrize(
    ("put_back", "turn"),
    [
        (a_failed_delete_counts_as_broken, "emptied"),
        (old_properties_meet_the_new_file, "mandatory"),
        (identity_is_the_spelling, "respelled"),
        (old_values_already_name_the_new_port, "widened"),
        (check_blanks_nested_outputs, "mandatory"),
    ],
)
def test_the_search_catches(put_back, turn, shortcuts, cloud_for, monkeypatch):
    put_back(monkeypatch)
    with pytest.raises(AssertionError):
        search(cloud_for, turn, 1)
