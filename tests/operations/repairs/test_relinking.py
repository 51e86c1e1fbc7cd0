"""Relink where the path has no record, or one for an external_id."""

import pytest

from stacks.operations.errors import Absent, BadRequest, Conflict
from stacks.operations.repairs import Request, can_undo, make_repair, propose
from tests.engine.templates import LAN, SERVER, VOLUME
from tests.fixtures.stack import DrivenStack

GATE = """
parameters: {fail: {type: boolean, default: true}}
resources:
  gate: {type: OS::Heat::TestResource, properties: {fail: {get_param: fail}}}
"""
GROUP = """
  disk:
    type: OS::Heat::ResourceGroup
    depends_on: gate
    properties: {resource_def: {type: OS::Cinder::Volume, properties: {size: 1}}}
"""
UNREACHED = {
    "disk": "  disk: {type: OS::Cinder::Volume, depends_on: gate, properties: {size: 1}}",
    "disk/volume": "  disk: {type: disk.yaml, depends_on: gate}",
    "disk/0": GROUP,
}
FILES = {"disk.yaml": VOLUME}
EXTERNAL = "resources: {volume: {type: OS::Cinder::Volume, external_id: %s}}"


def relink(stack, path, physical_id, **fields):
    """Previews the relink, and confirms it with the preview's checksum."""
    request = Request("relink", (path,), physical_id, **fields)
    shown = propose(stack.actor, stack.row, request)
    return stack.do(make_repair, request, "because", checksum=shown.checksum)


@pytest.mark.parametrize("path", UNREACHED)
def test_a_path_that_was_never_reached_takes_over_a_volume(stack, cloud, path):
    assert stack.create(GATE + UNREACHED[path], files=FILES) == "CREATE_FAILED"
    volume = cloud.add("volume")
    relink(stack, path, volume)

    assert stack.update(GATE + UNREACHED[path], files=FILES, parameters={"fail": False}) == "UPDATE_COMPLETE"
    assert cloud.ids("volume") == [volume] == [stack[path].physical_id]


def test_what_was_skipped_is_taken_back_and_the_stack_carries_on(stack, cloud):
    stack.create(LAN)
    subnet = stack["subnet"].physical_id
    stack.do(make_repair, Request("skip", ("subnet",)), "by mistake")

    assert relink(stack, "subnet", subnet, go_on=True) == "UPDATE_COMPLETE"
    assert cloud.ids("subnet") == [subnet] and not stack.actor.project.leftovers.exists()
    assert (stack.delete(), cloud.ids("subnet")) == ("DELETE_COMPLETE", [])


def test_undoing_the_relink_of_a_new_path_lets_go_of_the_volume(stack, cloud):
    stack.create(GATE + UNREACHED["disk/volume"], files=FILES)
    volume = cloud.add("volume")
    relink(stack, "disk/volume", volume)
    stack.do(make_repair, Request("undo", operation=can_undo(stack.row).id), "wrong one")
    assert (stack.delete(), cloud.ids("volume")) == ("DELETE_COMPLETE", [volume])


def test_a_path_that_the_template_lacks_is_refused(stack, cloud):
    stack.create(VOLUME)
    with pytest.raises(Absent, match="no resource at other"):
        relink(stack, "other", cloud.add("volume"))


def test_an_external_volume_is_taken_over(stack, cloud):
    volume = cloud.add("volume")
    stack.create(EXTERNAL % volume)
    with pytest.raises(BadRequest, match="update without the external_id"):
        relink(stack, "volume", volume, go_on=True)
    relink(stack, "volume", volume)
    assert not stack.actor.project.leftovers.exists()

    assert (stack.update(VOLUME), cloud.ids("volume")) == ("UPDATE_COMPLETE", [volume])
    assert (stack.delete(), cloud.ids("volume")) == ("DELETE_COMPLETE", [])


def test_an_update_that_keeps_the_external_id_gives_the_volume_back(stack, cloud):
    volume = cloud.add("volume")
    stack.create(EXTERNAL % volume)
    relink(stack, "volume", volume)
    assert stack.retry() == "UPDATE_COMPLETE"
    assert (stack.delete(), cloud.ids("volume")) == ("DELETE_COMPLETE", [volume])


@pytest.mark.parametrize("spelt", [str, str.upper, " {} ".format])
@pytest.mark.parametrize("template", [EXTERNAL, GATE + UNREACHED["disk"].replace("disk", "volume") + " # %s"])
def test_what_another_stack_owns_is_never_taken(stack, cloud, template, spelt):
    owner = DrivenStack(stack.actor, "owner")
    owner.create(VOLUME)
    volume = owner["volume"].physical_id
    stack.create(template % volume)

    with pytest.raises(Conflict, match="belongs to volume of stack owner"):
        relink(stack, "volume", spelt(volume))
    assert (stack.delete(), cloud.ids("volume")) == ("DELETE_COMPLETE", [volume])


@pytest.mark.parametrize(("template", "path"), [(VOLUME, "volume"), (SERVER, "server")], ids=["volume", "server"])
def test_a_word_that_the_cloud_answers_with_a_list_is_no_id(stack, template, path):
    stack.create(template)
    with pytest.raises(BadRequest, match="with the id detail"):
        relink(stack, path, "detail")


@pytest.mark.parametrize("kind", ["OS::Nova::Server", "OS::Nova::Flavor", "OS::Cinder::Volume"])
def test_nor_is_it_an_external_id(stack, kind):
    assert stack.create(f"resources: {{thing: {{type: {kind}, external_id: detail}}}}") == "CREATE_FAILED"
    assert f"The external {kind} detail does not exist." in stack.reason


BY_HAND = {
    "server": ("OS::Nova::Server", "{name: stray, image: cirros, flavor: m1.tiny, networks: [network: %(network)s]}"),
    "subnet": ("OS::Neutron::Subnet", "{network: %(network)s, cidr: 10.9.0.0/24}"),
    "port": ("OS::Neutron::Port", "{network: %(network)s, name: JUNK}"),
    "volume": ("OS::Cinder::Volume", "{size: 1, availability_zone: nova}"),
}


@pytest.mark.parametrize("kind", BY_HAND)
def test_describing_what_was_external_as_it_is_neither_replaces_nor_rebuilds_it(stack, cloud, kind):
    network, (type_name, properties) = cloud.add_network("10.9.0.0/24"), BY_HAND[kind]
    fields = {"server": {"networks": [{"uuid": network}]}, "port": {"network_id": network}}
    thing = cloud.ids("subnet")[0] if kind == "subnet" else cloud.add(kind, **fields.get(kind, {}))
    stack.create(f"resources: {{it: {{type: {type_name}, external_id: {thing}}}}}")
    relink(stack, "it", thing)
    before = cloud.everything()
    cloud.clear_calls()

    described = f"resources:\n  it:\n    type: {type_name}\n    properties: " + properties % {"network": network}
    assert [(step.action, step.because, step.effects) for step in stack.preview(described).steps if step.effects] == []
    assert (stack.update(described), cloud.everything()) == ("UPDATE_COMPLETE", before)
    assert [call for call in cloud.writes() if call.endswith("/action")] == []
