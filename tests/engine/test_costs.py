"""Counts, not times: nothing may cost more per resource as a stack grows."""

import json
from unittest import mock

from django.db import connection
from django.test.utils import CaptureQueriesContext

from resources.heat.groups.resource_group import ResourceGroup
from tests.engine.templates import LAN
from tests.fixtures.stack import DrivenStack


def values(count, word):
    resources = {f"r{n}": {"type": "OS::Heat::Value", "properties": {"value": word}} for n in range(count)}
    return json.dumps({"heat_template_version": "2021-04-16", "resources": resources})


def statements(action):
    """An executemany counts once."""
    with CaptureQueriesContext(connection) as captured:
        action()
    sql = [query["sql"] for query in captured]
    return {"queries": len(sql), "commits": sql.count("COMMIT")}


def test_queries_and_commits_do_not_grow_with_the_stack(actor, monkeypatch):
    for module in ("scheduler", "lease"):
        monkeypatch.setattr(f"stacks.engine.{module}.TICK", 60)  # on a slow machine, time alone causes commits

    def life(count):
        stack = DrivenStack(actor, f"of{count}")
        return [
            statements(lambda: stack.create(values(count, "a"))),
            statements(lambda: stack.update(values(count, "a"))),
            statements(lambda: stack.update(values(count, "b"))),
            statements(lambda: stack.preview(values(count, "c"))),
            statements(stack.check),
            statements(stack.delete),
        ]

    life(1)
    assert life(5) == life(300)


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
