from stacks.models import Stack
from tests.api.client import hot
from tests.fixtures.stack_fleet import settle
from tests.operations.keystone.conftest import FLAVOR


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
