"""A preview's quota figures, held against what the cloud then lets the operation do."""

import threading

import pytest

from resources.contract import Unreachable
from stacks.management.markdown import plan_markdown
from stacks.management.plans import plan_lines, verdicts
from stacks.operations.stacks import quotas
from stacks.operations.stacks.previews import plan_data, preview_create
from tests.api.client import Api, hot, member
from tests.fixtures.stack import source

ROOMY = dict.fromkeys(("instances", "cores", "port", "volumes", "gigabytes"), 500)
FLEET = """
parameters:
  count: {type: number, default: 3}
  flavor: {type: string, default: m1.tiny}
  data: {type: string, default: a}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.0.0.0/24}}
  group:
    type: OS::Heat::ResourceGroup
    update_policy: {}
    properties:
      count: {get_param: count}
      resource_def:
        type: member.yaml
        properties: {subnet: {get_resource: subnet}, flavor: {get_param: flavor}, data: {get_param: data}}
"""
MEMBER = """
parameters: {subnet: {type: string}, flavor: {type: string}, data: {type: string}}
resources:
  server:
    type: OS::Nova::Server
    properties:
      flavor: {get_param: flavor}
      user_data: {get_param: data}
      networks: [subnet: {get_param: subnet}]
      block_device_mapping_v2: [{image: cirros, volume_size: 2, delete_on_termination: true}]
"""
FILES = {"member.yaml": MEMBER}
ROLLED = FLEET.replace("update_policy: {}", "update_policy: {rolling_update: {max_batch_size: 1}}")
RULES = "resources: {group: {type: OS::Neutron::SecurityGroup, properties: {rules: [%s]}}}"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine, the sandbox may take longer than a preview waits."""
    monkeypatch.setattr(quotas, "PATIENCE", 60)


def needed(preview):
    assert preview.quota_gaps == ()
    return {need.name: need.needed for need in preview.quotas}


def leave_only(cloud, preview):
    """Lowers each limit to just what the preview says is needed."""
    cloud.set_quota(**{need.name: need.used + need.needed for need in preview.quotas})


def test_a_create_counts_members_and_what_is_made_for_servers(actor, stack, cloud):
    cloud.set_quota(**ROOMY | {"instances": 3})
    preview = preview_create(actor, "web", source(FLEET, FILES, parameters={"count": 9}))
    assert needed(preview) == {"instances": 9, "cores": 9, "port": 9, "volumes": 9, "gigabytes": 18}
    assert "NOT ENOUGH QUOTA: needs 9 instances, 3 are free" in plan_lines(plan_data(preview))
    assert verdicts(plan_data(preview))["quota"]

    leave_only(cloud, preview_create(actor, "web", source(FLEET, FILES)))
    assert not verdicts(plan_data(preview_create(actor, "web", source(FLEET, FILES))))["quota"]
    assert stack.create(FLEET, files=FILES) == "CREATE_COMPLETE", stack.reason


def test_replacements_overlap_with_what_they_replace_unless_a_roll_frees_it_first(stack, cloud):
    cloud.set_quota(**ROOMY)
    stack.create(FLEET, files=FILES)
    new = {"files": FILES, "parameters": {"data": "b"}}
    assert needed(stack.preview(FLEET, **new)) == {"instances": 3, "cores": 3, "port": 3, "volumes": 3, "gigabytes": 6}
    kept = {"member.yaml": MEMBER.replace("true", "false")}
    rolled = stack.preview(ROLLED, **new)
    assert needed(rolled) == {"instances": 1, "cores": 1, "port": 1, "volumes": 1, "gigabytes": 2}
    leave_only(cloud, rolled)
    assert stack.update(ROLLED, files=kept, parameters={"data": "b"}) == "UPDATE_COMPLETE", stack.reason
    assert needed(stack.preview(ROLLED, files=kept))["volumes"] == 3  # the old boot volumes stay

    cloud.clear_calls()
    assert needed(stack.preview(ROLLED, files=kept, parameters={"data": "b", "count": 1})) == {}
    assert not [call for call in cloud.calls() if "quota" in call]


def test_a_resize_needs_the_difference_and_a_missing_thing_frees_nothing(stack, cloud):
    cloud.set_quota(**ROOMY, ram=100_000)
    stack.create(FLEET, files=FILES, parameters={"count": 1})
    old, new = (cloud.get("flavor", number) for number in "13")
    resized = stack.preview(FLEET, files=FILES, parameters={"count": 1, "flavor": new["name"]})
    assert needed(resized) == {"cores": new["vcpus"] - old["vcpus"], "ram": new["ram"] - old["ram"]}
    cloud.remove("server", stack["group/0/server"].physical_id)
    assert needed(stack.preview(ROLLED, files=FILES, parameters={"count": 1}, converge=True))["instances"] == 1


def test_the_default_groups_rules_count_and_so_do_those_that_a_group_holds_for_a_while(actor, stack, cloud):
    cloud.set_quota(security_group_rule=3)
    network = "resources: {net: {type: OS::Neutron::Net}}"
    [default_group] = preview_create(actor, "web", source(network)).quotas
    assert (default_group.text, stack.create(network)) == ("needs 4 security group rules, 3 are free", "CREATE_FAILED")
    cloud.set_quota(security_group_rule=7)
    assert stack.retry() == "UPDATE_COMPLETE"
    first, second = RULES % "{direction: egress, protocol: tcp}", RULES % "{direction: egress, protocol: udp}"
    assert needed(stack.preview(first)) == {"security_group_rule": 3}
    assert stack.update(first) == "UPDATE_COMPLETE"
    assert needed(stack.preview(second)) == {"security_group_rule": 1}


def test_a_stack_inside_is_counted_and_what_is_not_known_yet_is_said(actor, cloud):
    cloud.set_quota(**ROOMY)
    template = """
resources:
  seed: {type: OS::Heat::RandomString, properties: {length: 1, character_classes: [class: digits]}}
  far: {type: OS::Heat::Stack, properties: {template: {get_file: disk.yaml}}}
  open: {type: OS::Cinder::Volume, properties: {size: {get_attr: [seed, value]}}}
  copy: {type: OS::Cinder::Volume, properties: {source_volid: {get_resource: known}}}
  known: {type: OS::Cinder::Volume, properties: {size: 10}}
  some:
    type: OS::Heat::ResourceGroup
    properties: {count: {get_attr: [seed, value]}, resource_def: {type: disk.yaml}}
"""
    disk = "resources: {disk: {type: OS::Cinder::Volume, properties: {size: 7}}}"
    preview = preview_create(actor, "web", source(template, {"disk.yaml": disk}))
    texts = ["needs at least 27 GB of volumes, 500 are free", "needs 4 volumes, 500 are free"]
    assert [need.text for need in preview.quotas] == texts
    assert preview.quota_gaps == ("What is inside some is not counted.",)


def test_a_service_that_refuses_leaves_the_others_figures(actor, cloud):
    cloud.set_quota(**ROOMY)
    cloud.fault("GET", "/os-quota-sets/*", status=403)
    preview = preview_create(actor, "web", source(FLEET, FILES))
    assert [need.name for need in preview.quotas] == ["port"]
    assert "Nova did not tell its quotas (it answered 403)." in preview.quota_gaps
    assert not verdicts(plan_data(preview))["quota"]


def test_a_service_that_hangs_is_not_waited_for_or_asked_again_until_it_answers(actor, cloud, monkeypatch):
    asked, release = [], threading.Event()

    def hang(*arguments, **_):
        asked.append(threading.current_thread())
        release.wait(60)
        raise Unreachable("timed out")

    cloud.set_quota(volumes=0)
    disk = source("resources: {disk: {type: OS::Cinder::Volume, properties: {size: 1}}}")
    with monkeypatch.context() as patch:
        patch.setattr(quotas, "read_limits", hang)
        patch.setattr(quotas, "PATIENCE", 0.01)
        gaps = [preview_create(actor, "web", disk).quota_gaps for _ in range(3)]
        release.set()
        [thread] = asked
        thread.join()
    assert gaps == [("Cinder did not tell its quotas in time.",)] * 3
    monkeypatch.setattr(quotas, "SHORT_PATIENCE", 60)
    assert [need.text for need in preview_create(actor, "web", disk).quotas] == ["needs 1 volume, 0 are free"]


def test_the_api_the_comment_and_a_stored_plans_page_give_the_figures(project, cloud, client):
    cloud.set_quota(network=0)
    body = {"stack_name": "web", "template": hot({"net": {"type": "OS::Neutron::Net"}})}
    api = Api(member(project), project)
    plan = api.ok("POST", "/stacks/preview", body)["plan"]
    assert [(need["name"], need["needed"], need["free"], need["short"]) for need in plan["quotas"]] == [
        ("network", 1, 0, True)
    ]
    assert "**Not enough quota:** `needs 1 network, 0 are free`" in plan_markdown("web", plan)
    stored = api.ok("POST", "/plans", body, 201)["stored_plan"]
    client.force_login(api.user)
    assert "It needs 1 network, 0 are free." in client.get(stored["url"]).text


@pytest.mark.parametrize("name", ["gigabytes", "volumes"])
def test_cinders_refusal_names_its_quota(stack, cloud, name):
    cloud.set_quota(**{name: 0})
    stack.create("resources: {disk: {type: OS::Cinder::Volume, properties: {size: 1}}}")
    assert f"In the way: quota {name} is used up." in stack.reason


def test_the_spare_members_of_a_roll_are_counted_and_go_with_all_that_is_in_them(stack, cloud):
    template = """
resources:
  group:
    type: OS::Heat::ResourceGroup
    update_policy: {rolling_update: {max_batch_size: 1, min_in_service: 1}}
    properties: {count: 1, resource_def: {type: disk.yaml, properties: {size: %d}}}
"""
    disk = "{type: OS::Cinder::Volume, properties: {size: {get_param: size}}}"
    files = {"disk.yaml": f"parameters: {{size: {{type: number}}}}\nresources: {{disk: {disk}}}"}
    cloud.set_quota(**ROOMY)
    stack.create(template % 1, files=files)
    preview = stack.preview(template % 2, files=files)
    assert needed(preview) == {"volumes": 1, "gigabytes": 3}
    assert stack.update(template % 2, files=files, confirmed=preview) == "UPDATE_COMPLETE", stack.reason
    assert cloud.ids("volume") == [stack["group/0/disk"].physical_id]
