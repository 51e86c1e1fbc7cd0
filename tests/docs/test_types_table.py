from tests.docs.types_table import NO_CASE, PAGE, TESTED, page
from tests.resources.contract.cases import every_case


def rows_of(type_name):
    section = page().partition(f"| **{type_name}**")[2].partition("| **")[0]
    cells = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in section.splitlines()[1:])
    return {name: rest for name, *rest in cells}


def test_the_page_is_up_to_date():
    assert PAGE.read_text("utf-8") == page(), "run `python -m tests.docs.types_table`"


def test_the_data_file_names_only_what_exists():
    assert {*TESTED["real"], *TESTED["unserved"]} <= {case.name for case in every_case()}
    assert not set(TESTED["real"]) & set(TESTED["unserved"])


def test_every_property_that_needs_a_service_has_a_case():
    assert [line for line in page().splitlines() if line.endswith(f"| {NO_CASE} |")] == []


def test_only_what_a_case_wrote_against_the_real_service_is_said_to_be_tested_there(monkeypatch):
    monkeypatch.setitem(TESTED, "real", ["OS.Neutron.Subnet"])
    monkeypatch.setitem(TESTED, "unserved", {"OS.Neutron.Subnet-segment": "it has no segments"})
    rows = rows_of("OS::Neutron::Subnet")

    assert rows["cidr"] == ["yes", "replaces", "real service"]
    assert rows["prefixlen"][2] == "sandbox only"
    assert rows["segment"][2] == "sandbox only: it has no segments"
