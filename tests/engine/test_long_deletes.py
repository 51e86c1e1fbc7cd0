from stacks.engine.task import process_stack
from stacks.models import Stack

SITE = """
resources:
  root: {type: OS::Cinder::Volume, properties: {size: 1, image: cirros}}
  server:
    type: OS::Nova::Server
    properties:
      flavor: m1.tiny
      networks: [allocate_network: none]
      block_device_mapping_v2: [volume_id: {get_resource: root}]
"""


def test_a_delete_that_comes_first_and_lasts_many_slices_is_carried_on_once(stack, cloud, monkeypatch):
    stack.create(SITE)
    old = stack["server"]
    stack.mark("server")
    cloud.fault("DELETE", "/servers/*", "stall")
    monkeypatch.setattr("stacks.engine.runtime.lease.Lease.gives_back", lambda *_: True)

    stack.retry(wait=False)
    for _ in range(6):
        Stack.objects.update(due_at=0)
        process_stack(stack.id)

    assert stack.row.operation.notes["deleting"] == [old.id]
    cloud.clear_faults()
    assert stack.finish() == "UPDATE_COMPLETE", stack.reason
    assert cloud.get("server", old.physical_id) is None
