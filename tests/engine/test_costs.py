"""Counts, not times: nothing may cost more per resource as a stack grows."""

import json
from unittest import mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from resources.heat.groups.resource_group import ResourceGroup
from tests.engine.templates import LAN
from tests.fixtures.stack import DrivenStack

MEMBER = """
parameters: {word: {type: string}}
resources: {value: {type: OS::Heat::Value, properties: {value: {get_param: word}}}}
"""


def values(count, word):
    resources = {f"r{n}": {"type": "OS::Heat::Value", "properties": {"value": word}} for n in range(count)}
    return json.dumps({"heat_template_version": "2021-04-16", "resources": resources})


def members(count, word):
    definition = {"type": "member.yaml", "properties": {"word": f"{word}-%index%"}}
    group = {"type": "OS::Heat::ResourceGroup", "properties": {"count": count, "resource_def": definition}}
    return json.dumps({"heat_template_version": "2021-04-16", "resources": {"group": group}})


def statements(action):
    """An executemany counts once."""
    with CaptureQueriesContext(connection) as captured:
        action()
    sql = [query["sql"] for query in captured]
    return {"queries": len(sql), "commits": sql.count("COMMIT")}


@pytest.mark.parametrize("shape", [values, members])
def test_queries_and_commits_do_not_grow_with_the_stack(actor, monkeypatch, shape):
    for module in ("scheduler", "lease"):
        monkeypatch.setattr(f"stacks.engine.runtime.{module}.TICK", 60)  # on a slow machine, time alone causes commits
    monkeypatch.setattr("stacks.worker.leases.SHORTEST_LOOK", 60)  # and looks

    def life(count):
        stack, files = DrivenStack(actor, f"of{count}"), {"member.yaml": MEMBER}
        return {
            "create": statements(lambda: stack.create(shape(count, "a"), files=files)),
            "update of nothing": statements(lambda: stack.update(shape(count, "a"), files=files)),
            "update of all": statements(lambda: stack.update(shape(count, "b"), files=files)),
            "preview": statements(lambda: stack.preview(shape(count, "c"), files=files)),
            "check": statements(stack.check),
            "delete": statements(stack.delete),
        }

    life(1)
    small = life(5)
    assert small == life(200)
    assert max(counts["queries"] for counts in small.values()) <= 40, small
    assert max(counts["commits"] for counts in small.values()) <= 3  # the request, the lease and the end


def test_previewing_an_unchanged_rolling_group_expands_it_once(stack):
    template = """
resources:
  group:
    type: OS::Heat::ResourceGroup
    update_policy: {rolling_update: {max_batch_size: 1}}
    properties: {count: 20, resource_def: {type: OS::Heat::None}}
"""
    stack.create(template)
    with mock.patch.object(ResourceGroup, "expand", autospec=True, side_effect=ResourceGroup.expand) as expand:
        assert stack.preview(template).changes == []
    assert expand.call_count <= 2


def test_each_further_port_costs_one_call_and_a_name_is_resolved_once(stack, cloud):
    cloud.add_network("10.1.0.0/24", name="shared")
    port = "{type: OS::Neutron::Port, properties: {network: shared}}"

    def calls(count):
        cloud.clear_calls()
        other = DrivenStack(stack.actor, f"of{count}")
        other.create("resources:\n" + "".join(f"  p{n}: {port}\n" for n in range(count)))
        return len(cloud.calls())

    stack.create(LAN)
    assert calls(12) - calls(2) == 10


def test_each_operation_makes_a_fixed_number_of_calls_for_each_network(actor, cloud):
    def networks(count, word):
        lines = (f"  n{n}: {{type: OS::Neutron::Net, properties: {{name: {word}{n}}}}}\n" for n in range(count))
        return "resources:\n" + "".join(lines)

    def calls(action, *arguments):
        cloud.clear_calls()
        assert action(*arguments).endswith("_COMPLETE")
        return len(cloud.calls())

    def life(count):
        stack = DrivenStack(actor, f"of{count}")
        return {
            "create": calls(stack.create, networks(count, "a")),
            "update of nothing": calls(stack.update, networks(count, "a")),
            "update of all": calls(stack.update, networks(count, "b")),
            "check": calls(stack.check),
            "delete": calls(stack.delete),
        }

    life(1)  # signs in
    each = {"create": 1, "update of nothing": 0, "update of all": 1, "check": 1, "delete": 2}  # it looks first
    for count in (2, 10):
        assert life(count) == {name: count * number for name, number in each.items()}


def test_values_that_grow_only_as_the_stack_runs_are_limited(stack, settings):
    settings.ANNEAL_LIMITS = {"computed_size": 130_000}
    seed = "  seed: {type: OS::Heat::RandomString, properties: {length: 500}}\n"
    copy = (
        "  v%d: {type: OS::Heat::Value, properties: {value: {list_join: ['', ["
        + "{get_attr: [seed, value]}," * 20
        + "]]}}}\n"
    )
    assert stack.create("resources:\n" + seed + "".join(copy % n for n in range(8))) == "CREATE_FAILED"
    assert ("limit of 130,000 characters" in stack.reason, len(stack.records())) == (True, 5)
    assert sum(len(json.dumps(vars(record))) for record in stack.records()) < 130_000


SEED = {"type": "OS::Heat::RandomString", "properties": {"length": 500}}
GROWN = {"list_join": ["", [{"get_attr": ["seed", "value"]}] * 20]}
INNER = {
    "metadata": {"resources": {"seed": SEED, "it": {"type": "OS::Heat::None", "metadata": {"text": GROWN}}}},
    "outputs": {"resources": {"seed": SEED}, "outputs": {"text": {"value": GROWN}}},
    "defaults": {"parameters": {"text": {"type": "string", "default": "x" * 10_000}}},
}


def group_of(count, member):
    return {"type": "OS::Heat::ResourceGroup", "properties": {"count": count, "resource_def": {"type": member}}}


@pytest.mark.parametrize("where", INNER)
def test_what_is_stored_beside_properties_is_limited_too(stack, settings, where):
    settings.ANNEAL_LIMITS = {"computed_size": 100_000}
    template = json.dumps({"resources": {"group": group_of(30, "inner.yaml")}})

    assert stack.create(template, files={"inner.yaml": json.dumps(INNER[where])}) == "CREATE_FAILED"
    assert "limit of 100,000 characters" in stack.reason
    assert sum(len(json.dumps([r.metadata, r.attributes, r.values])) for r in stack.records()) < 110_000
    assert stack.delete() == "DELETE_COMPLETE"


def test_outputs_past_the_limit_are_errors(stack, settings):
    settings.ANNEAL_LIMITS = {"value_size": 25_000}
    stack.create(json.dumps({"resources": {"seed": SEED}, "outputs": {name: {"value": GROWN} for name in "abcd"}}))

    outputs = stack.row.outputs.values()
    assert [len(output["value"] or "") for output in outputs] == [10_000, 10_000, 0, 0]
    assert ["limit of 25,000 characters" in output["error"] for output in outputs] == [False, False, True, True]


def test_groups_that_open_together_share_the_limit_on_resources(stack, settings):
    settings.ANNEAL_LIMITS = {"resources": 50}
    groups = {f"g{n}": group_of({"get_attr": ["size", "value"]}, "OS::Heat::None") for n in range(5)}
    size = {"type": "OS::Heat::Value", "properties": {"value": 20}}

    assert stack.create(json.dumps({"resources": {"size": size, **groups}})) == "CREATE_FAILED"
    assert ("at most 50 resources" in stack.reason, len(stack.records())) == (True, 46)
