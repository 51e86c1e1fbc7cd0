def test_a_type_that_was_public_for_a_while_does_not_get_its_old_projects_back(stack, cloud):
    stack.actor.project.sandbox_admin = True
    stack.actor.project.save()
    template = "resources: {kind: {type: OS::Cinder::VolumeType, properties: {name: for-%s, %s}}}"
    stack.create(template % (cloud.tenant, "is_public: false, projects: [admin]"))
    stack.update(template % (cloud.tenant, "is_public: true"))
    path = cloud.path("volume_type", stack["kind"].physical_id)

    cloud.call("PUT", path, {"volume_type": {"is_public": False}}, admin=True)

    assert cloud.call("GET", f"{path}/os-volume-type-access", admin=True) == {"volume_type_access": []}
