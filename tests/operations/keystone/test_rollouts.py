from stacks.models import Operation, Stack
from tests.api.client import hot
from tests.fixtures.stack_fleet import settle
from tests.operations.keystone.conftest import FLAVOR, NET


def test_a_rollout_goes_on_with_the_delegation_of_whoever_started_it(visitor, keystone, cloud):
    ann, root = visitor("ann"), visitor("root", "admin")
    ann.create(name="web")
    made = root.ok("POST", "/rollouts", {"stacks": ["web"], "template": hot({"flavor": FLAVOR})}, 202)["rollout"]
    settle()
    root.ok("POST", f"/rollouts/{made['id']}/start", {"reason": "A flavor"}, 202)
    del keystone.tokens[root.token]
    settle()

    assert ann.get(f"/rollouts/{made['id']}")["rollout"]["counts"]["succeeded"] == 1
    assert Stack.objects.get().delegation.owner.startswith("root")
    assert [flavor["ram"] for flavor in cloud.find("flavor")].count(64) == 1


def test_it_pauses_when_keystone_has_taken_their_role_away(visitor, keystone, cloud):
    ann, bob = visitor("ann"), visitor("bob")
    ann.create(name="web")
    made = bob.ok("POST", "/rollouts", {"stacks": ["web"], "template": hot({"net": NET})}, 202)["rollout"]
    settle()
    bob.ok("POST", f"/rollouts/{made['id']}/start", {"reason": "A network"}, 202)
    del keystone.assignments[bob.user, cloud.tenant]
    settle()
    assert (ann.get(f"/rollouts/{made['id']}")["rollout"]["state"], Operation.objects.count()) == ("paused", 1)

    ann.ok("POST", f"/rollouts/{made['id']}/resume", status=202)
    settle()
    assert len(cloud.ids("network")) == 1
