import pytest

from resources.contract import Failure, Health
from resources.heat.software import deployments_for
from resources.values import has_secret
from tests.resources.heat.driver import Container, declaration_of, flaws_of

INPUTS = [{"name": "port", "default": "80"}, {"name": "disk", "default": "a", "replace_on_change": True}]
OUTPUTS = [{"name": "url"}, {"name": "error", "error_output": True}]


@pytest.fixture
def on_web(world):
    config = world.create("SoftwareConfig", config="install", group="script", inputs=INPUTS, outputs=OUTPUTS)
    return {"server": "web", "config": config.id}


def offered(world, server="web"):
    [config] = deployments_for(world.store, server)
    return config | {"inputs": {item["name"]: item["value"] for item in config["inputs"]}}


def answer(deployment, **result):
    deployment.signal(result)
    return deployment.again()


def test_the_server_is_offered_a_derived_config_and_its_result_becomes_attributes(world, on_web):
    deployment = world.create("SoftwareDeployment", input_values={"port": 443, "extra": [1]}, **on_web)
    assert not deployment.again()
    assert (offered(world)["group"], offered(world)["config"]) == ("script", "install")
    assert offered(world)["inputs"] == {
        "port": 443,
        "disk": "a",
        "extra": [1],
        "deploy_server_id": "web",
        "deploy_action": "CREATE",
        "deploy_stack_id": "stack/stack-id",
        "deploy_resource_name": "it",
        "deploy_signal_transport": "CFN_SIGNAL",
        "deploy_signal_id": deployment.ctx.urls.signal(),
        "deploy_signal_verb": "POST",
    }
    assert has_secret(offered(world)["inputs"]["deploy_signal_id"])

    assert answer(deployment, url="http://web", deploy_status_code="0", undeclared=1)

    assert [deployment[name] for name in ("url", "deploy_status_code", "error")] == ["http://web", "0", None]
    with pytest.raises(Failure, match='no output "undeclared"'):
        deployment["undeclared"]


@pytest.mark.parametrize(
    ("result", "reason"), [({"deploy_status_code": 2}, "code: 2"), ({"error": "no"}, "error : no")]
)
def test_a_status_code_or_an_error_output_fails_it(world, on_web, result, reason):
    deployment = world.create("SoftwareDeployment", **on_web)
    with pytest.raises(Failure, match=reason):
        answer(deployment, **result)
    assert deployment.observe().health == Health.BROKEN


def test_a_failed_update_does_not_make_it_broken(world, on_web):
    deployment = world.create("SoftwareDeployment", **on_web)
    answer(deployment)
    deployment.update(input_values={"port": 1}, **on_web)
    with pytest.raises(Failure):
        answer(deployment, deploy_status_code=1)
    assert deployment.observe().health == Health.HEALTHY


def test_a_late_or_malformed_signal_changes_nothing(world, on_web):
    deployment = world.create("SoftwareDeployment", **on_web)
    with pytest.raises(Failure, match="JSON object"):
        deployment.signal([1])
    answer(deployment, url="first")
    deployment.signal({"url": "second", "deploy_status_code": 1})
    assert world.store.deployment(deployment.id).output_values["url"] == "first"


def test_an_update_offers_one_new_config_even_if_repeated_after_a_crash(world, on_web):
    deployment = world.create("SoftwareDeployment", **on_web)
    first = offered(world)["id"]
    answer(deployment, url="kept")
    deployment.update(input_values={"port": 1}, **on_web)
    second = offered(world)["id"]
    deployment.signal({})
    deployment.progress = {}

    assert deployment.again()

    assert first != second == offered(world)["id"]
    assert set(world.store.configs) == {on_web["config"], second}
    assert deployment["url"] == "kept"


def test_only_a_watched_input_replaces_it(world, on_web):
    deployment = world.create("SoftwareDeployment", signal_transport="NO_SIGNAL", **on_web)
    assert deployment.done
    assert "deploy_signal_id" not in offered(world)["inputs"]

    def forcing(**inputs):
        change = deployment.change(input_values=inputs, signal_transport="NO_SIGNAL", **on_web)
        return list(deployment.kind.forces_replacement(deployment.thing, change))

    assert (forcing(port=1, disk="a"), forcing(disk="b")) == ([], ["input_values"])


@pytest.mark.parametrize("action", ["suspend", "resume", "delete"])
def test_it_runs_only_on_its_actions(world, on_web, action):
    deployment = world.create("SoftwareDeployment", actions=[action.upper()], **on_web)
    assert deployment.done
    assert deployments_for(world.store, "web") == []
    assert not deployment.act(action)
    assert offered(world)["inputs"]["deploy_action"] == action.upper()
    assert answer(deployment)


@pytest.mark.parametrize("fate", ["answers", "is gone", "goes meanwhile", "is in error"])
def test_a_delete_deployment_leaves_nothing_whatever_the_server_does(world, on_web, fate):
    deployment = world.create("SoftwareDeployment", actions=["CREATE", "DELETE"], **on_web)
    answer(deployment)
    if fate in ("answers", "goes meanwhile"):
        assert not deployment.act("delete")
    world.servers = {"answers": world.servers, "is in error": {"web": {"status": "ERROR"}}}.get(fate, {})

    assert answer(deployment) if fate == "answers" else deployment.act("delete")

    assert (set(world.store.configs), world.store.saved_deployments) == ({on_web["config"]}, {})


def test_an_abandoned_deployment_fails_in_the_store(world, on_web):
    deployment = world.create("SoftwareDeployment", **on_web)
    deployment.kind.abandon(deployment.ctx, deployment.thing)
    assert world.store.deployment(deployment.id).status == "FAILED"


def test_a_component_names_its_own_actions(world):
    component = world.create("SoftwareComponent", configs=[{"tool": "script", "actions": ["SUSPEND"]}])
    deployment = world.create("SoftwareDeployment", server="web", config=component.id)
    assert deployment.done
    assert not deployment.act("suspend")


def test_a_structured_deployment_fills_in_inputs(world):
    config = world.create("StructuredConfig", config={"a": [{"get_input": "x"}, {"get_input": "y"}]})
    properties = {"server": "web", "config": config.id, "input_values": {"x": {"k": 1}}}
    world.create("StructuredDeployment", **properties)
    assert offered(world)["config"] == {"a": [{"k": 1}, None]}
    with pytest.raises(Failure, match='unknown input, "y"'):
        world.create("StructuredDeployment", input_values_validate="STRICT", **properties)


def test_a_deployed_server_is_offered_configs_by_name_and_runs_delete_deployments(world):
    server = world.create("DeployedServer")
    last, _ = (world.create("SoftwareDeployment", server=server.id, name=n, actions=["CREATE", "DELETE"]) for n in "ba")
    assert [config["name"] for config in server.kind.metadata(server.ctx, server.thing)["deployments"]] == ["a", "b"]
    assert server["os_collect_config"]["request"] == {"metadata_url": server.ctx.urls.metadata()}
    assert not last.act("delete")
    server.act("delete")
    assert last.again()


def test_a_missing_config_and_zaqar_are_refused_by_name(world):
    with pytest.raises(Failure, match='no software config with the id "nope"'):
        world.create("SoftwareDeployment", server="web", config="nope")
    assert "Zaqar" in flaws_of("SoftwareDeployment", server="web", signal_transport="ZAQAR_SIGNAL")[0]


def test_a_group_deploys_to_each_server_and_gathers_outputs_by_name():
    policy = {"batch_create": {"max_batch_size": 1}}
    group = Container("StructuredDeployments").apply(policy, servers={"a": "s1", "b": "s2"}, config="c", input_key="in")
    assert group.changed == [["a"], ["b"]]
    member = group.members["b"]
    assert flaws_of(member.type_name, **member.properties) == []
    assert [member.properties[name] for name in ("server", "config", "input_key")] == ["s2", "c", "in"]
    assert group.get("deploy_stdouts") == {"a": "a/deploy_stdout", "b": "b/deploy_stdout"}
    assert group.get("url", "b") == "b/url"
    assert declaration_of("SoftwareDeployments") is declaration_of("SoftwareDeploymentGroup")
