import pytest

from stacks.hot import named_files
from tests.hot.world import Made, hot, inside, load, problem, root

PARENT = hot("resources: {c: {type: '%s'}}")
CHILD = hot("outputs: {text: {value: {get_file: '%s'}}}")


def text_read(type_name, **source):
    return inside(root(PARENT % type_name, **source), "c").outputs(Made())["text"].value


@pytest.mark.parametrize("top", ["", "./", "file:///home/a%20b/", "https://example.org/t/"])
def test_a_name_is_relative_to_the_file_that_has_it(top):
    files = {f"{top}lib/child.yaml": CHILD % "../scripts/a.sh", f"{top}scripts/a.sh": "right"}
    assert text_read("../lib/child.yaml", name=f"{top}stacks/main.yaml", files=files) == "right"


def test_a_key_that_a_client_sent_wins():
    files = {"lib/child.yaml": CHILD % "a.sh", "a.sh": "exact", "lib/a.sh": "neighbour"}
    assert text_read("lib/child.yaml", files=files) == "exact"


def test_in_an_uploaded_folder_the_neighbour_wins():
    files = {"lib/child.yaml": CHILD % "a.sh", "a.sh": "exact", "lib/a.sh": "neighbour"}
    assert text_read("lib/child.yaml", files=files, name="main.yaml") == "neighbour"


@pytest.mark.parametrize("entries", ["A: ../lib/child.yaml", "base_url: lib, A: child.yaml"])
def test_a_registry_names_files_from_its_own_folder(entries):
    files = {"env/a.env": f"resource_registry: {{{entries}}}", "lib/child.yaml": CHILD % "a.sh", "lib/a.sh": "right"}
    assert text_read("A", files=files, environment_files=("env/a.env",), name="other/main.yaml") == "right"


def test_a_template_cannot_read_the_servers_own_files(tmp_path):
    (own := tmp_path / "own.yaml").write_text(hot())
    for name in (own, own.as_uri()):
        assert "is not among the files" in problem(PARENT % name)
        assert "is not among the files" in problem(CHILD % name)


def test_a_file_is_compiled_once():
    one, other = (load(PARENT % "c.yaml", files={"c.yaml": CHILD}) for _ in range(2))
    assert one.template_in("c.yaml") is other.template_in("c.yaml")


def test_the_files_that_a_template_names():
    template = hot("""
        resources:
          a: {type: ../lib/a.yaml, properties: {script: {get_file: a.sh}, again: {get_file: ./a.sh}}}
          b: {type: T::Group, properties: {member: {type: 'https://example.org/b.template'}}}
          c: {type: T::Chain, properties: {resources: [c.yaml, T::None], computed: {get_file: {get_param: p}}}}
    """)
    expected = ["lib/a.yaml", "top/a.sh", "https://example.org/b.template", "top/c.yaml"]
    assert named_files(template, "top/main.yaml") == expected


def test_the_files_that_an_environment_names():
    text = "resource_registry: {A: ../a.yaml, B: T::None, resources: {r: {C: c.yaml, hooks: pre-create}}}"
    assert named_files(text, "env/a.env") == ["a.yaml", "env/c.yaml"]
