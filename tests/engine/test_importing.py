"""`import_id`: a stack takes over what was made by hand, and never loses it unseen."""

import pytest
import yaml

from stacks.engine.apply import importing
from stacks.engine.evaluate.programs import limits
from stacks.engine.state.ledger import Ledger
from stacks.hot import Invalid, named_files
from stacks.models import Leftover
from stacks.operations.errors import BadRequest, Conflict
from stacks.operations.stacks import changes
from stacks.operations.stacks.describing import describe
from stacks.operations.stacks.previews import preview_create
from stacks.plan.decide import Action
from stacks.plan.healing import barred_paths
from tests.api.client import Api, member
from tests.fixtures.stack import DrivenStack, source

NOTHING = "resources: {}"
DISK = "resources:\n  disk: {type: OS::Cinder::Volume, import_id: %s, properties: {%s}}\n"
FAILING = "  bad: {type: OS::Heat::TestResource, depends_on: disk, properties: {fail: true}}\n"
NET = "resources:\n  net: {type: OS::Neutron::Net, import_id: %s}\n"
SERVER = "resources:\n  vm: {type: OS::Nova::Server, %s properties: {flavor: m1.tiny, %s}}\n"


@pytest.fixture
def volume(stack, cloud):
    """The id of a volume that was made by hand, beside an empty stack."""
    stack.create(NOTHING)
    return cloud.add("volume", name="by-hand", size=2)


def test_an_update_takes_a_thing_over_with_the_differences_that_its_preview_shows(stack, cloud, volume):
    template = DISK % (volume.upper(), "name: data, size: 3")
    preview = stack.preview(template)
    [step] = preview.steps
    assert (step.action, step.physical_id) == (Action.IMPORT, volume)
    assert [(c.name, c.old, c.new) for c in step.changes] == [("name", "by-hand", "data"), ("size", 2, 3)]
    assert (stack.preview(template).checksum, stack.records()) == (preview.checksum, [])

    assert stack.update(template, confirmed=preview) == "UPDATE_COMPLETE", stack.reason
    assert [(row["id"], row["name"], row["size"]) for row in cloud.find("volume")] == [(volume, "data", 3)]
    assert f"disk: {volume} is imported." in stack.row.operation.summary
    assert (stack.preview(template).changes, stack.check()) == ([], "CHECK_COMPLETE")


@pytest.mark.parametrize("change", ["drop", "replace", "delete"])
def test_only_a_confirmed_preview_loses_an_imported_thing(stack, cloud, volume, change):
    stack.update(DISK % (volume, "size: 2"))
    template = NOTHING if change == "drop" else DISK % (volume, "size: 2, image: cirros")
    assert (stack.delete() if change == "delete" else stack.update(template)).endswith("FAILED")
    assert "would destroy disk, which was imported" in stack.reason
    assert cloud.ids("volume") == [volume]
    assert stack.update(template, confirmed=stack.preview(template)) == "UPDATE_COMPLETE", stack.reason
    assert volume not in cloud.ids("volume")
    assert stack.preview(template).changes == []


def test_without_its_import_id_it_is_like_any_other_but_a_rollback_still_spares_it(stack, cloud, volume):
    ordinary = DISK % ("''", "size: 2")
    for template in (DISK % (volume, "size: 2"), ordinary):
        assert stack.update(template) == "UPDATE_COMPLETE"
    assert (stack.roll_back(1), stack.records(), cloud.ids("volume")) == ("ROLLBACK_COMPLETE", [], [volume])
    assert (stack.roll_back(2), stack.ids()) == ("ROLLBACK_COMPLETE", {"disk": volume})
    assert (stack.update(ordinary), stack.delete(), cloud.ids("volume")) == ("UPDATE_COMPLETE", "DELETE_COMPLETE", [])


def test_the_rollback_of_a_failed_update_or_create_leaves_what_it_imported(actor, stack, cloud, volume):
    template = DISK % (volume, "size: 2") + FAILING
    assert stack.update(template, rollback=True) == "ROLLBACK_COMPLETE"
    assert DrivenStack(actor, "new").create(template, rollback=True) == "ROLLBACK_COMPLETE"
    assert (stack.records(), cloud.ids("volume"), Leftover.objects.count()) == ([], [volume], 0)


def test_an_imported_boot_volume_does_not_go_unseen_with_a_server(stack, cloud):
    disk = cloud.add("volume", size=1, imageRef=cloud.cirros)
    devices = "block_device_mapping_v2: [{volume_id: {get_resource: disk}, delete_on_termination: true}]"
    server = SERVER % ("", f"networks: [allocate_network: none], {devices}")
    template = DISK % (disk, "size: 1") + server.removeprefix("resources:\n")
    stack.create(template + FAILING.replace("disk", "vm"), rollback=True)
    assert (stack.row.full_status, cloud.everything()) == ("ROLLBACK_COMPLETE", {"volume": [disk]})
    assert stack.update(template, rollback=False) == "UPDATE_COMPLETE"
    assert (stack.update(NOTHING), cloud.ids("volume")) == ("UPDATE_FAILED", [disk])


def test_what_only_a_replacement_or_a_rebuild_would_make_fit_is_left_alone(stack, cloud, volume):
    network = cloud.add_network("10.0.0.0/24")
    [subnet] = cloud.everything()["subnet"]
    server = cloud.add("server", networks=[{"uuid": network}])
    cloud.add("image", name="other")
    cloud.add("keypair", name="mine")
    broken = cloud.add("volume", size=1)
    cloud.tamper("volume", broken, status="error")
    wrong = {
        f"resources: {{s: {{type: OS::Neutron::Subnet, import_id: {subnet}, "
        f"properties: {{network: {network}, cidr: 10.9.0.0/24}}}}}}": 'its cidr is "10.0.0.0/24"',
        SERVER % (f"import_id: {server},", "image: other"): "its image is",
        SERVER % (f"import_id: {server},", "image: cirros, key_name: mine"): "its key_name is not as written",
        DISK % (volume, "size: 1"): "is not imported",
        DISK % (broken, "size: 1"): "it is not sound",
        DISK % (network, "size: 1"): "The cloud has no OS::Cinder::Volume",
        DISK % ("detail", "size: 1"): "The cloud has no OS::Cinder::Volume",
        NET % cloud.public: "it is another project's",
    }
    cloud.clear_calls()
    for template, words in wrong.items():
        [step] = stack.preview(template).steps
        assert (step.action, words in step.because) == (Action.STOP, True), step.because
        assert (stack.update(template), stack.records()) == ("UPDATE_FAILED", [])
    assert cloud.writes() == []
    [warning] = stack.preview(SERVER % (f"import_id: {server},", "image: cirros, user_data: hello")).warnings
    assert "Its user_data cannot be compared" in warning


def test_nothing_is_taken_from_a_stack(actor, stack, cloud, volume):
    network = cloud.add_network("10.0.0.0/24")
    other = DrivenStack(actor, "other")
    booted = f"networks: [network: {network}], block_device_mapping_v2: [{{image: cirros, volume_size: 1}}]"
    held = SERVER % ("", booted) + "  net: {type: OS::Neutron::Net}\n"
    other.create(held)
    [port], [root] = cloud.ports_of(other["vm"].physical_id), other["vm"].data["volumes"]
    on_server = f"resources:\n  p: {{type: OS::Neutron::Port, import_id: {port}, properties: {{network: {network}}}}}"
    for template in (NET.replace("net:", "mine:") % other["net"].physical_id, DISK % (root, "size: 1"), on_server):
        assert (stack.update(template), stack.records()) == ("UPDATE_FAILED", [])
        assert "of stack other" in stack.reason
        assert other.update(held + template.removeprefix("resources:\n")) == "UPDATE_FAILED"
        assert "of this stack already" in other.reason
    with pytest.raises(Conflict, match="belongs to net of stack other"):
        describe(actor, [other["net"].physical_id])


def test_of_two_stacks_that_import_one_thing_at_once_at_most_one_gets_it(actor, stack, cloud, volume, monkeypatch):
    template, rival, check = DISK % (volume, "size: 2"), DrivenStack(actor, "rival"), importing._require_unowned
    rival.create(template)

    def blind_until_it_has_a_record(run, record, shown):
        if run.ledger.get(record.id):
            check(run, record, shown)

    monkeypatch.setattr(importing, "_require_unowned", blind_until_it_has_a_record)
    assert (stack.update(template), stack.records(), rival.ids()) == ("UPDATE_FAILED", [], {"disk": volume})


def test_a_rename_keeps_it_and_another_id_at_its_path_is_refused(stack, cloud, volume):
    stack.update(DISK % (volume, "size: 2"))
    renamed = DISK.replace("disk:", "data:")
    assert (stack.update(renamed % (volume, "size: 2")), stack.ids()) == ("UPDATE_COMPLETE", {"data": volume})
    assert stack.update(renamed % (cloud.add("volume", size=2), "size: 2")) == "UPDATE_FAILED"
    assert "import_id names another" in stack.reason
    assert (stack.roll_back(1), len(cloud.ids("volume"))) == ("ROLLBACK_COMPLETE", 2)


def test_an_external_or_retained_thing_can_be_imported(stack, cloud):
    stack.create("resources: {net: {type: OS::Neutron::Net, deletion_policy: Retain}}")
    network = stack["net"].physical_id
    stack.update(NOTHING)
    external = NET.replace("import_id", "external_id") % network
    assert (stack.update(external), Leftover.objects.count()) == ("UPDATE_COMPLETE", 1)
    assert [step.action for step in stack.preview(NET % network).steps] == [Action.IMPORT]
    assert (stack.update(NET % network), stack["net"].external, Leftover.objects.count()) == (
        "UPDATE_COMPLETE",
        False,
        0,
    )
    assert (stack.roll_back(3), stack["net"].external, cloud.everything()["network"]) == (
        "ROLLBACK_COMPLETE",
        True,
        [network],
    )


def test_a_confirmed_change_may_delete_imported_things_first_and_makes_them_again(stack, cloud):
    network = cloud.add_network("10.0.0.0/24")
    [subnet], port = cloud.everything()["subnet"], cloud.add_stray_port(network)
    template = f"""
resources:
  subnet: {{type: OS::Neutron::Subnet, import_id: {subnet}, properties: {{network: {network}, cidr: 10.0.0.0/24}}}}
  port:
    type: OS::Neutron::Port
    import_id: {port}
    properties: {{network: {network}, fixed_ips: [subnet: {{get_resource: subnet}}]}}
"""
    stack.create(template)
    wider, before = template.replace("/24", "/16"), cloud.everything()
    assert (stack.update(wider), cloud.everything()) == ("UPDATE_FAILED", before)
    cloud.fault("POST", "/subnets", status=400, count=1)
    assert (stack.update(wider, confirmed=stack.preview(wider)), cloud.ids("subnet").count(subnet)) == (
        "UPDATE_FAILED",
        0,
    )
    assert stack.update(wider) == "UPDATE_COMPLETE", stack.reason
    assert cloud.get("subnet", stack["subnet"].physical_id)["cidr"] == "10.0.0.0/16"


def test_a_rename_by_import_id_is_followed_back(stack, cloud):
    stack.create(DISK % ("''", "size: 2"))
    [own] = cloud.ids("volume")
    assert stack.update(DISK.replace("disk:", "data:") % (own, "size: 2")) == "UPDATE_COMPLETE"
    assert (stack.roll_back(1), stack.ids(), cloud.ids("volume")) == ("ROLLBACK_COMPLETE", {"disk": own}, [own])


def test_healing_leaves_an_imported_thing_to_a_person(stack, cloud):
    stack.create(NET % cloud.add("network") + "  made: {type: OS::Neutron::Net}")
    assert list(barred_paths(Ledger(stack.records()), [])) == ["net"]


def test_going_back_makes_anew_what_was_imported_and_is_gone(stack, cloud, volume):
    stack.update(DISK % (volume, "size: 2"))
    stack.update(NOTHING, confirmed=stack.preview(NOTHING))
    assert stack.roll_back(2) == "ROLLBACK_COMPLETE", stack.reason
    assert cloud.ids("volume") == [stack["disk"].physical_id] != [volume]


@pytest.mark.parametrize(
    ("resource", "words"),
    [
        ("{type: OS::Heat::RandomString, import_id: x}", "is not a thing in the cloud"),
        ("{type: OS::Neutron::Net, import_id: [x]}", "must be text"),
        ("{type: OS::Neutron::Net, import_id: x, external_id: x}", "cannot be given with external_id"),
        ("{type: OS::Neutron::Net, import_id: {get_param: p}}", "cannot come from a hidden parameter"),
        ('{type: OS::Neutron::Net, import_id: "a\\0b"}', "printable characters"),
    ],
)
def test_a_bad_import_id_is_refused_at_its_line(actor, resource, words):
    template = f"parameters: {{p: {{type: string, hidden: true, default: x}}}}\nresources: {{r: {resource}}}"
    with pytest.raises(Invalid, match=rf":\d+: resources.r.import_id: .*{words}"):
        changes.create_stack(actor, "web", source(template))


def hand_made(cloud):
    """Makes one of each thing that can be described, and returns their ids."""
    network = cloud.add("network", name="Shop: net")
    subnet = cloud.add("subnet", network_id=network, cidr="10.0.0.0/24", dns_nameservers=["10.0.0.2"])
    group = cloud.add("security_group", name="web")
    cloud.add("security_group_rule", security_group_id=group, direction="ingress", remote_group_id=group)
    port = cloud.add("port", network_id=network, name="front", security_groups=[group])
    router = cloud.add_router(subnet)
    key, data = cloud.add("keypair", name="shop key"), cloud.add("volume", name="web", size=2)
    interfaces = [{"port": port}, {"uuid": network}]
    server = cloud.add("server", name="web", networks=interfaces, key_name=key, metadata={"role": "no"})
    cloud.call(
        "POST", f"{cloud.path('server', server)}/os-volume_attachments", {"volumeAttachment": {"volumeId": data}}
    )
    address = cloud.add("floatingip", floating_network_id=cloud.public, port_id=port)
    apart = cloud.add("server_group", name="apart", policies=["soft-affinity"])
    return [network, subnet, group, port, router, key, data, server, address, apart]


def test_the_written_text_imports_things_just_as_they_are(actor, stack, cloud):
    ids = hand_made(cloud)
    before = cloud.everything()
    text = Api(member(actor.project), actor.project).get("/describe?id=" + "&id=".join(ids))["template"]
    resources = yaml.safe_load(text)["resources"]
    assert resources["subnet_interface"]["properties"]["subnet"] == {"get_resource": "subnet"}
    assert resources["web_3"]["properties"]["networks"][0] == {"port": {"get_resource": "front"}}
    preview = preview_create(actor, "web", source(text))
    assert [(step.action, step.changes) for step in preview.steps] == [(Action.IMPORT, ())] * 12, preview.steps
    assert preview.warnings == ()

    cloud.clear_calls()
    assert (stack.create(text), stack.check()) == ("CREATE_COMPLETE", "CHECK_COMPLETE")
    assert (cloud.writes(), cloud.everything()) == ([], before)
    assert stack.update(NOTHING, confirmed=stack.preview(NOTHING)) == "UPDATE_COMPLETE", stack.reason
    assert cloud.everything() == {}


@pytest.mark.parametrize("ids", [[], ["../servers"], ["0" * 8 + "-0000-4000-8000-" + "0" * 12], map(str, range(51))])
def test_ids_that_name_nothing_get_no_text(actor, ids):
    with pytest.raises(BadRequest):
        describe(actor, list(ids))


def test_another_projects_thing_gets_no_text_and_its_image_is_not_imported(actor, stack, cloud):
    with pytest.raises(BadRequest, match="of this project"):
        describe(actor, [cloud.public])
    image = "{location: 'http://example.org/a', disk_format: qcow2, container_format: bare, visibility: public}"
    stack.create(f"resources: {{it: {{type: OS::Glance::WebImage, import_id: {cloud.cirros}, properties: {image}}}}}")
    assert (stack.records(), "another project's" in stack.reason) == ([], True)


def test_the_names_and_metadata_of_described_things_stay_text(actor, cloud):
    names = ["a \"b\": 'c' #d", "two\nlines\x85\u2028\x1b[0m", "Größe 数据 🙂", "007", "~"]
    metadata = [{"get_file": "/etc/hostname"}, {"get_param": "x"}, {"type": "a.yaml", "on": "no"}, {"Ref": "x"}]
    metadata += [{"Fn::Join": "x"}]
    ids = [cloud.add("volume", size=1, name=n, metadata=m) for n, m in zip(names, metadata, strict=True)]
    text = describe(actor, ids)
    assert named_files(text, "old.yaml", limits()) == []
    preview = preview_create(actor, "web", source(text))
    assert [(step.action, step.changes) for step in preview.steps] == [(Action.IMPORT, ())] * 5, text


def test_a_refused_delete_names_the_way_to_keep_the_thing(stack, cloud, volume):
    template = DISK % (volume, "size: 2")
    stack.update(template)
    assert (stack.delete(), "deletion_policy Retain" in stack.reason) == ("DELETE_FAILED", True)
    assert stack.update(template.replace("import_id", "deletion_policy: Retain, import_id")) == "UPDATE_COMPLETE"
    assert (stack.delete(), cloud.ids("volume")) == ("DELETE_COMPLETE", [volume])


def test_taking_the_import_id_out_does_not_lift_the_guard_from_that_same_update(stack, cloud, volume):
    stack.update(DISK % (volume, "size: 2"))
    assert stack.update(DISK % ("''", "size: 2, image: cirros")) == "UPDATE_FAILED"
    assert (stack.retry(), cloud.ids("volume")) == ("UPDATE_FAILED", [volume])
