from django.urls import reverse
from playwright.sync_api import expect

MEMBER = "resources: {port: {type: OS::Heat::None}, server: {type: OS::Heat::TestResource, depends_on: port}}"
FLAT = "".join(f"\n  rule{n}: {{type: OS::Heat::None, depends_on: net}}" for n in range(30))
TEMPLATE = f"""
resources:
  net: {{type: OS::Heat::Value, properties: {{value: 1}}}}
  "<b>odd": {{type: member.yaml}}
  workers:
    type: OS::Heat::ResourceGroup
    depends_on: net
    properties: {{count: 20, resource_def: {{type: member.yaml}}}}{FLAT}
"""
VIEW = "(frame) => [frame.scrollLeft, frame.scrollTop, frame.querySelector('.graph-canvas').style.scale]"


def test_a_large_graph_opens_the_way_to_trouble_and_keeps_its_view_through_a_change(visitor, stack):
    stack.create(TEMPLATE, files={"member.yaml": MEMBER})
    stack.mark("workers/7/server")
    visitor.go(reverse("graph", args=[stack.id]))
    page, frame = visitor.page, visitor.page.locator("#graph-window")

    def node(path):
        return page.locator(f'.node[data-key="{path}"]')

    expect(node("workers/7/server")).to_be_in_viewport()
    expect(node("workers/7/server")).to_contain_text("Marked unhealthy")
    expect(node("workers/8").or_(node("rule3"))).to_have_count(0)
    visitor.sees("30 \N{MULTIPLICATION SIGN} None", "#graph")
    visitor.sees("<b>odd", "#graph")

    visitor.click("Members of 19 \N{MULTIPLICATION SIGN} member.yaml")
    page.get_by_role("searchbox").fill("rule3")
    visitor.sees("rule3 Needs net.", "#graph-about")
    expect(node("net")).to_contain_class("near")

    visitor.click("Members of workers/7")
    for key in ("+", "+"):
        page.keyboard.press(key)
    view = frame.evaluate(VIEW)
    stack.mark("workers/7/port")
    expect(node("workers/7")).to_contain_text("2 problems", timeout=30_000)
    assert frame.evaluate(VIEW) == view and view[:2] != [0, 0]
    expect(node("workers/7").get_by_role("button")).to_be_focused()

    page.keyboard.press("ArrowUp")
    expect(node("workers/7").get_by_role("button")).not_to_be_focused()
    visitor.click("net", "#graph")
    visitor.sees("OS::Heat::Value")
    page.go_back()
    expect(node("rule3")).to_be_attached()
    expect(node("workers/7/server")).to_have_count(0)
