import pytest

from resources.lacking import RETIRED, why_absent
from resources.registry import all_types
from stacks.hot import Invalid


@pytest.mark.parametrize(
    ("name", "said"),
    [
        (
            "OS::Neutron::FirewallRule",
            "Heat has this type, and Anneal lacks it. A plug-in or an environment can supply it.",
        ),
        ("OS::Quantum::Pool", "Heat has retired this type. Use OS::Octavia::Pool."),
        ("OS::Senlin::Cluster", "Heat has retired this type."),
        ("OS::Neutron::Routr", 'Did you mean "OS::Neutron::Router"?'),
    ],
)
def test_only_a_name_that_heat_never_had_is_taken_for_a_misspelling(stack, name, said):
    for template, registry in ((name, None), ("My::Type", {"My::Type": name})):
        with pytest.raises(Invalid) as refused:
            stack.create(f"resources: {{it: {{type: '{template}'}}}}", registry=registry)
        assert [problem.suggestion for problem in refused.value.problems] == [said]


def test_no_type_that_anneal_has_is_said_to_be_absent_and_every_successor_is_there():
    assert [name for name in all_types() if why_absent(name)] == []
    assert {*RETIRED.values()} - {"", *all_types()} == set()
