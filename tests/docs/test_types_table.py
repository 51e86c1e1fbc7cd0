from resources import reference
from resources.registry import all_types
from tests.docs.types_table import PAGE, TESTED, page


def rows_of(type_name):
    section = page().partition(f"| **{type_name}**")[2].partition("| **")[0]
    cells = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in section.splitlines()[1:])
    return {name: rest for name, *rest in cells}


def test_the_page_is_up_to_date():
    assert PAGE.read_text("utf-8") == page(), "run `python -m tests.docs.types_table`"


def test_the_data_file_names_only_what_exists():
    assert set(TESTED["real"]) <= set(all_types())
    for type_name, names in TESTED["sandbox"].items():
        assert set(names) <= {entry.name for entry in reference.entries(all_types()[type_name])}


def test_only_what_a_case_wrote_against_the_real_service_is_said_to_be_tested_there(monkeypatch):
    assert rows_of("OS::Neutron::Subnet")["cidr"] == ["yes", "replaces", "real service"]
    assert rows_of("OS::Neutron::Net")["availability_zone_hints"][2] == "no case"  # its case writes an empty list
    assert rows_of("OS::Cinder::Volume")["backup_id"][2] == "sandbox only"

    monkeypatch.setitem(TESTED, "real", [])
    assert rows_of("OS::Neutron::Subnet")["cidr"][2] == "sandbox only"
