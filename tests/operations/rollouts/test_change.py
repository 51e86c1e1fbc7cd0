import pytest

from stacks.hot import Source
from stacks.models import Stack
from stacks.operations.errors import BadRequest
from stacks.operations.rollouts.change import Change
from stacks.operations.stacks.causes import by_cause
from tests.fixtures.stack import hot

ROOT = hot("parameters: {size: {type: number}, word: {type: string, hidden: true}}")


@pytest.mark.parametrize("known", ["server.yaml", "lib/server.yaml", "file:///home/ada/lib/server.yaml"])
@pytest.mark.parametrize("given", ["server.yaml", "lib/server.yaml"])
def test_a_file_is_found_however_the_stacks_client_named_it(known, given):
    old = Source(ROOT, {known: "old", "other-server.yaml": "other"})
    assert Change(files={given: "new"}).laid_over(old).files == {known: "new", "other-server.yaml": "other"}


@pytest.mark.parametrize("known", ["server.yaml", "lib/server.yaml"])
@pytest.mark.parametrize("template", ["", ROOT])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_file_never_takes_the_place_of_another_that_is_given(known, template, order):
    files = {name: f"new {name}" for name in order(["server.yaml", "lib/server.yaml"])}
    assert Change(template=template, files=files).laid_over(Source(ROOT, {known: "old"})).files == files


def test_the_root_is_a_file_too_and_takes_along_the_parameters_that_it_drops():
    old = Source(ROOT, environment={"parameters": {"word": "x"}}, parameters={"size": 1}, name="git/main.yaml")
    new = Change(files={"main.yaml": hot("")}).laid_over(old)
    assert (new.template, new.files, new.parameters, new.environment) == (hot(""), {}, {}, {"parameters": {}})


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (Change(files={"sever.yaml": ""}), 'no file named sever.yaml. Did you mean "server.yaml"'),
        (Change(files={"server.yaml": ""}), "several files"),
        (Change(files={"x/a/server.yaml": "", "y/a/server.yaml": ""}), "could both replace its a/server.yaml"),
        (Change(template=hot("parameters: {word: {type: string}}")), "would show it"),
    ],
)
def test_a_change_that_does_not_fit_a_stack_is_refused(change, why):
    with pytest.raises(BadRequest, match=why):
        change.laid_over(Source(ROOT, {"a/server.yaml": "", "b/server.yaml": ""}))


def test_causes_are_alike_whatever_the_stack_the_path_and_the_ids():
    troubles = {
        "web-1": "Resource CREATE failed: db (a.yaml:3): No port 3f2b8c1e-0a4d-4e7b-9c55-0123456789ab for web-1-db-x7",
        "shop": "Resource UPDATE failed: g/0 (file:///b.yaml:9): No port 77777777-0a4d-4e7b-9c55-0123456789ab for "
        "shop-g-0-abcd (and 2 more)",
        "port": "net: The port has no address in 10.0.0.0/24.",
        "lab": "Stack UPDATE failed: The port has no address in 10.9.0.0/16.",
        "other": "Resource CREATE failed: db: Quota exceeded",
    }
    groups = by_cause((Stack(name=name), trouble) for name, trouble in troubles.items())
    assert [(group.text, len(group.stacks)) for group in groups] == [
        ("No port … for ….", 2),
        ("The port has no address in ….", 2),
        ("Quota exceeded.", 1),
    ]
