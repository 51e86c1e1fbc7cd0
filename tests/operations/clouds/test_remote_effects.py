"""The effects of a stack that another region's Heat runs. The answers have the shapes that Heat 27 was seen to give."""

import pytest

from resources.contract import Impact, Unreachable
from resources.values import UNKNOWN
from stacks.engine.evaluate.programs import load_program
from stacks.hot import Source
from stacks.models import Stack
from stacks.operations.clouds.remote import Elsewhere

OLD, NEW = "heat_template_version: rocky", "heat_template_version: wallaby"
REGISTRY = {"resources": {}, "inner.yaml": "inner.yaml"}
GONE, LOST = Impact.DESTROYS, Impact.LOSES_DATA


def row(name, type_name, stack="top", status="CREATE_COMPLETE", nested=False):
    links = {"stack": stack} | ({"nested": f"{name}-id"} if nested else {})
    return {
        "resource_name": name,
        "resource_type": type_name,
        "resource_status": status,
        "physical_resource_id": f"{name}-id",
        "links": [{"rel": rel, "href": f"http://heat.test/v1/t/stacks/far/{to}"} for rel, to in links.items()],
    }


def change(name, stack="top", physical_id=""):
    return {"resource_name": name, "physical_resource_id": physical_id, "resource_identity": {"stack_id": stack}}


class Heat:
    region = "north"

    def __init__(self):
        self.changes = {"deleted": [], "replaced": [], "updated": []}
        self.resources = [
            row("net", "OS::Neutron::Net"),
            row("server", "OS::Nova::Server"),
            row("inner", "inner.yaml", nested=True),
            row("disk", "OS::Cinder::Volume", "inner-id"),
            row("table", "Acme::Table", "inner-id"),
        ]

    def rows(self, service, path, key, params):
        return [{"stack_name": "far"}] if key == "stacks" else self.resources

    def call(self, service, method, path, body=None, params=None):
        if self.changes is None:
            raise Unreachable("500")
        return {
            "PUT /preview": {"resource_changes": self.changes},
            "GET ": {"stack": {"stack_status": "CREATE_COMPLETE"}},
            "GET /template": {"heat_template_version": "rocky"},
            "GET /files": {},
            "GET /environment": {"parameters": {}, "parameter_defaults": {}, "resource_registry": REGISTRY},
        }[f"{method} {path.removeprefix('/stacks/far/top')}"]


@pytest.fixture
def heat():
    return Heat()


def service(heat):
    return Elsewhere(Stack(), heat, load_program(Source(OLD)))


def impacts(effects):
    found = {}
    for effect in effects:
        found.setdefault(effect.target.removesuffix("-id in north"), []).append(effect.impact)
    return found


EVERYTHING = {"net": [GONE], "server": [GONE, LOST], "disk": [GONE, LOST], "table": [GONE, LOST]}


@pytest.mark.parametrize(
    ("group", "listed", "expected"),
    [
        ("deleted", change("disk", "inner-id", "disk-id"), {"disk": [GONE, LOST]}),
        ("replaced", change("net"), {"net": [GONE]}),
        ("replaced", change("disk", "None"), {"disk": [GONE, LOST]}),
        ("replaced", change("net", "None"), {}),
        ("updated", change("server", physical_id="server-id"), {"server": [LOST]}),
        ("updated", change("net", physical_id="net-id"), {}),
    ],
)
def test_heats_preview_is_matched_with_what_the_stack_has(heat, group, listed, expected):
    heat.changes[group] = [listed]
    assert impacts(service(heat).update_effects("top", NEW, {})) == expected


def test_an_update_that_brings_nothing_new_can_cost_only_what_has_failed(heat):
    heat.changes["replaced"] = [change("server"), change("net")]
    heat.resources[0]["resource_status"] = "CHECK_FAILED"
    assert impacts(service(heat).update_effects("top", OLD, {})) == {"net": [GONE]}
    assert "server" in impacts(service(heat).update_effects("top", OLD, {"size": 2}))


def test_everything_may_go_where_there_is_no_preview(heat):
    assert impacts(service(heat).update_effects("top", NEW, {"size": UNKNOWN})) == EVERYTHING
    heat.changes = None
    assert impacts(service(heat).update_effects("top", NEW, {})) == EVERYTHING


def test_a_delete_names_all_that_is_in_the_stack(heat):
    assert impacts(service(heat).delete_effects("top")) == EVERYTHING
