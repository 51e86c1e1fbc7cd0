def test_a_type_that_was_public_for_a_while_does_not_get_its_old_projects_back(stack, cloud):
    stack.actor.project.sandbox_admin = True
    stack.actor.project.save()
    template = "resources: {kind: {type: OS::Cinder::VolumeType, properties: {name: for-%s, %s}}}"
    stack.create(template % (cloud.tenant, "is_public: false, projects: [admin]"))
    stack.update(template % (cloud.tenant, "is_public: true"))
    path = cloud.path("volume_type", stack["kind"].physical_id)

    cloud.call("PUT", path, {"volume_type": {"is_public": False}}, admin=True)

    assert cloud.call("GET", f"{path}/os-volume-type-access", admin=True) == {"volume_type_access": []}


def test_the_specs_of_a_type_in_use_stop_the_preview_and_stay(stack, cloud):
    stack.actor.project.sandbox_admin = True
    stack.actor.project.save()
    template = """
resources:
  kind: {type: OS::Cinder::VolumeType, properties: {name: for-%s, metadata: {speed: %s}}}
  disk: {type: OS::Cinder::Volume, properties: {size: 1, volume_type: {get_resource: kind}}}
"""
    assert stack.create(template % (cloud.tenant, "slow")) == "CREATE_COMPLETE"
    quick, path = template % (cloud.tenant, "quick"), cloud.path("volume_type", stack["kind"].physical_id)

    assert [(step.path, step.action) for step in stack.preview(quick).changes] == [("kind", "stop")]
    assert stack.update(quick) == "UPDATE_FAILED"

    assert cloud.request("POST", f"{path}/extra_specs", {"extra_specs": {"speed": "quick"}}, admin=True).status == 400
    assert cloud.call("GET", f"{path}/extra_specs", admin=True) == {"extra_specs": {"speed": "slow"}}
