import json

from django.urls import reverse

TEMPLATE = """
resources:
  net: {type: OS::Neutron::Net}
  app: {type: app.yaml, depends_on: net}
  last: {type: OS::Heat::None, depends_on: app}
"""
APP = """
resources:
  first: {type: OS::Heat::TestResource}
  second: {type: OS::Heat::TestResource, depends_on: first, properties: {fail: %s}}
"""


def nodes(client, stack):
    return {node["path"]: node for node in json.loads(client.get(reverse("graph", args=[stack.id])).context["nodes"])}


def test_it_has_the_edges_of_every_level_with_each_container_before_its_members(stack, operator):
    stack.create(TEMPLATE, files={"app.yaml": APP % "false"})

    needs = [(path, node.get("needs")) for path, node in nodes(operator, stack).items()]
    assert needs[:3] == [("net", None), ("app", ["net"]), ("last", ["app"])]
    assert needs[3:] == [("app/first", None), ("app/second", ["app/first"])]


def test_it_shows_what_failed_what_is_marked_and_what_was_never_begun(stack, operator):
    stack.create(TEMPLATE, files={"app.yaml": APP % "true"})
    stack.mark("net")

    shown = nodes(operator, stack)
    assert {path for path, node in shown.items() if node.get("troubled")} == {"net", "app", "app/second"}
    assert [shown[path]["status"][2] for path in ("app/second", "last")] == ["Create failed", "Not created"]
    assert shown["net"]["health"][2] == "Marked unhealthy"
