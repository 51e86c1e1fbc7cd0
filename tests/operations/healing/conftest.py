import pytest

from stacks.operations import healing
from stacks.operations.watching import set_defaults

SERVER = "type: OS::Nova::Server, properties: {flavor: m1.tiny, image: cirros, networks: [network: %s]}"
NETWORK = """
resources:
  net: {type: OS::Neutron::Net, properties: {name: inner}}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.0.0.0/24}}
"""
ON_NET = SERVER % "{get_resource: net}"
GROUP = f"""{NETWORK}
  workers: {{type: OS::Heat::ResourceGroup, depends_on: subnet, properties: {{count: 3, resource_def: {{{ON_NET}}}}}}}
"""
LONE = f"{NETWORK}  db: {{{ON_NET}, depends_on: subnet}}\n"


@pytest.fixture
def heal(actor, monkeypatch):
    """Turns healing on for the project. The function that it gives checks a stack, and runs what the check queued."""
    queued = []
    monkeypatch.setattr("stacks.engine.lifecycle.healing.enqueue", lambda task, stack_id, lane: queued.append(stack_id))
    set_defaults(actor, check_minutes=1, emails=["ops@example.com"])
    healing.set_policy(actor, None, enabled=True)

    def check_and_heal(stack, *, finish=True):
        stack.check()
        while queued:
            healing.heal(queued.pop())
        return stack.finish() if finish else None

    return check_and_heal


@pytest.fixture
def fail(cloud):
    def put_in_error(stack, *paths, status="ERROR"):
        for path in paths:
            cloud.tamper("server", stack[path].physical_id, status=status)

    return put_in_error


def said(stack):
    """Returns the latest entry of the stack's log, as its state and its text."""
    entry = healing.log_of(stack.actor.project, stack.row).first()
    return entry and f"{healing.state_of(entry)}: {healing.text_of(entry)}"
