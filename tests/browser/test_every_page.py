"""Every page, light and dark, wide and narrow: no axe violation and no sideways scrolling.

The `visit` fixture adds console errors and breaches of the content policy.
"""

from importlib.resources import files

import pytest
from django.urls import reverse

from tests.web.routes import World

AXE = files("axe_playwright_python").joinpath("axe.min.js").read_text("utf-8")
FINDINGS = """async (options) => {
  const { violations } = await axe.run(document, { resultTypes: ["violations"], preload: false, ...options });
  const found = violations.flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.target}`));
  return document.documentElement.scrollWidth > innerWidth ? [...found, "it scrolls sideways"] : found;
}"""
# A scheme changes nothing but colours, so only the rules about colour run again in the dark.
RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
PARTS = 4  # so that several workers can share the routes
NOT_PAGES = {"download", "declarations", "choices", "home", "watch", "cancel"}  # files, and redirects


def findings(visitor):
    page, found = visitor.page, []
    page.evaluate(AXE)
    for width, height in ((390, 844), (1440, 900)):
        page.set_viewport_size({"width": width, "height": height})
        for scheme, options in RULES.items():
            page.emulate_media(color_scheme=scheme)
            found += [f"{page.url} {width} {scheme} {finding}" for finding in page.evaluate(FINDINGS, options)]
    return found


@pytest.mark.parametrize("part", range(PARTS))
def test_every_route(visit, actor, cloud, part):
    world, visitor, found = World(actor, cloud), visit(superuser=True), []
    cloud.set_quota(instances=4)
    cloud.fault("DELETE", "/nothing")
    for route, address in list(world.pages())[part::PARTS]:
        if route.name not in NOT_PAGES:
            response = visitor.go(address)
            assert response.ok and not response.request.redirected_from, address
            found += findings(visitor)
    assert found == []


def test_the_states_that_no_address_leads_to(visit, stack):
    visitor = visit(signed_in=False)
    visitor.sign_in("ada", "wrong")
    found = findings(visitor)

    visitor = visit("bob")
    visitor.sees("has no stacks")
    found += findings(visitor)
    visitor.click("Launch", "#example-replaced-port")
    found += findings(visitor)
    stack.id = visitor.page.url.split("/")[-2]
    visitor.click("Cancel")
    found += findings(visitor)

    stack.finish()
    visitor.go(reverse("stack", args=[stack.id]))
    visitor.page.locator("#more-actions summary").click()
    found += findings(visitor)
    visitor.click("Move the port")
    found += findings(visitor)
    visitor.click("Back to the editor")
    visitor.page.get_by_label("Flavor").fill("m1.tyni")
    visitor.click("Preview")
    visitor.sees('Did you mean "m1.tiny"?')
    assert found + findings(visitor) == []


def test_the_checks_notice_a_faulty_page(visitor):
    visitor.page.evaluate("""() => {
      document.querySelector("main").insertAdjacentHTML("beforeend", '<input id="bare" size="400" style="color: red">');
      Object.assign(document.getElementById("bare").style, { maxWidth: "none", width: "3000px" });
    }""")
    found = " ".join(findings(visitor))

    assert "label: #bare" in found and "scrolls sideways" in found
    assert any("CSP style-src" in error for error in visitor.errors)
    visitor.errors.clear()
