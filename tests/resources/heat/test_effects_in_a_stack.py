"""Edits that leave Heat's own things as they are, and what previews say of those that do not."""

from resources.contract import Impact

SECRET = """
resources:
  word: {type: OS::Heat::RandomString, properties: %s}
outputs: {word: {value: {get_attr: [word, value]}}}
"""
INSTALL = """
resources:
  machine: {type: OS::Heat::DeployedServer}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: %s, outputs: [%s]}}
  install:
    type: OS::Heat::SoftwareDeployment
    properties: {server: {get_resource: machine}, config: {get_resource: config}, signal_transport: NO_SIGNAL}
"""


def impacts(preview):
    return {step.path: {effect.impact for effect in step.effects} for step in preview.changes}


def test_a_secret_outlives_a_reordering_and_its_loss_is_shown(stack):
    first, reordered = (
        SECRET % f"{{character_classes: [class: {one}, class: {other}]}}"
        for one, other in [("digits", "letters"), ("letters", "digits")]
    )
    stack.create(first)
    before = stack.outputs()
    assert stack.update(reordered) == "UPDATE_COMPLETE"
    assert stack.update(first) == "UPDATE_COMPLETE"
    assert stack.outputs() == before
    assert impacts(stack.preview(SECRET % "{salt: new}")) == {"word": {Impact.DESTROYS, Impact.LOSES_DATA}}


def test_a_deployment_runs_again_only_for_new_content_and_says_so(stack):
    stack.create(INSTALL % ("install", "{name: url}"))
    ids, offered = stack.ids(), stack["install"].data["derived"]
    assert stack.update(INSTALL % ("install", "{name: url, description: ''}")) == "UPDATE_COMPLETE"
    assert (stack.ids(), stack["install"].data["derived"]) == (ids, offered)
    expected = {"config": {Impact.DESTROYS}, "install": {Impact.INTERRUPTS}}
    assert impacts(stack.preview(INSTALL % ("upgrade", "{name: url}"))) == expected


def test_a_test_resource_polls_the_service_that_it_names_while_it_waits(stack, cloud):
    properties = "{value: web/1, wait_secs: 0.2, client_name: nova, entity_name: servers}"

    assert (
        stack.create(f"resources: {{t: {{type: OS::Heat::TestResource, properties: {properties}}}}}")
        == "CREATE_COMPLETE"
    )
    assert "/servers/web/1" in str(cloud.call("GET", "/control/calls"))


def test_a_deployed_server_shows_its_metadata(stack):
    stack.create("resources: {s: {type: OS::Heat::DeployedServer, properties: {name: db, metadata: {rack: 7}}}}")

    assert stack["s"].attributes["show"] == {"name": "db", "metadata": {"rack": 7}}
