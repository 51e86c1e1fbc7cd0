SITE = """
parameters: {cidr: {type: string, default: 10.20.0.0/24}}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: {get_param: cidr}}}
  router: {type: OS::Neutron::Router}
  port: {type: OS::Neutron::Port, properties: {network: {get_resource: net}, fixed_ips: [ip_address: 10.20.0.7]}}
  link: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, port: {get_resource: port}}}
"""


def test_widening_the_subnet_under_its_port_keeps_the_router(stack, cloud):
    assert stack.create(SITE) == "CREATE_COMPLETE"
    router = stack["router"].physical_id

    assert stack.update(SITE, parameters={"cidr": "10.20.0.0/23"}) == "UPDATE_COMPLETE", stack.reason

    assert cloud.ids("router") == [router]
    [port] = cloud.find("port", device_id=router)
    assert port["fixed_ips"] == [{"subnet_id": stack["subnet"].physical_id, "ip_address": "10.20.0.7"}]


def test_a_new_router_gets_a_new_port_since_neutron_deletes_the_old_one(stack, cloud):
    assert stack.create(SITE) == "CREATE_COMPLETE"
    stack.mark("router")

    preview = stack.preview(SITE)
    assert {step.path for step in preview.steps if step.removes} == {"router", "link", "port"}
    assert stack.update(SITE, confirmed=preview) == "UPDATE_COMPLETE", stack.reason

    [port] = cloud.find("port")
    assert (port["device_id"], port["fixed_ips"][0]["ip_address"]) == (stack["router"].physical_id, "10.20.0.7")


def test_a_new_address_replaces_the_port_and_the_interface(stack, cloud):
    assert stack.create(SITE) == "CREATE_COMPLETE"
    moved = SITE.replace("10.20.0.7", "10.20.0.8")

    assert stack.update(moved, confirmed=stack.preview(moved)) == "UPDATE_COMPLETE", stack.reason

    [port] = cloud.find("port")
    assert (port["device_id"], port["fixed_ips"][0]["ip_address"]) == (stack["router"].physical_id, "10.20.0.8")


def test_the_preview_stops_at_a_gateway_address_that_an_interface_has(stack, cloud):
    routed = SITE.replace("port: {get_resource: port}", "subnet: {get_resource: subnet}")
    assert stack.create(routed) == "CREATE_COMPLETE"
    pools = "allocation_pools: [{start: 10.20.0.6, end: 10.20.0.20}]"

    [stop] = [
        s
        for s in stack.preview(routed.replace("cidr: {get_p", f"gateway_ip: 10.20.0.5, {pools}, cidr: {{get_p")).steps
        if s.action == "stop"
    ]

    assert (stop.path, "belongs to link of stack web" in stop.because) == ("subnet", True)


def test_a_marked_port_is_replaced_under_its_interface(stack, cloud):
    assert stack.create(SITE) == "CREATE_COMPLETE"
    old = stack["port"].physical_id
    stack.mark("port")

    assert stack.retry() == "UPDATE_COMPLETE", stack.reason

    [port] = cloud.find("port")
    assert (port["id"] != old, port["device_id"]) == (True, stack["router"].physical_id)


def test_a_sound_port_is_replaced_under_its_interface_as_the_preview_shows(stack, cloud):
    assert stack.create(SITE) == "CREATE_COMPLETE"
    old, anew = stack["port"].physical_id, SITE.replace("fixed_ips", "replacement_policy: REPLACE_ALWAYS, fixed_ips")

    preview = stack.preview(anew)
    assert stack.update(anew, confirmed=preview) == "UPDATE_COMPLETE", stack.reason

    assert {step.path for step in preview.steps if step.irreversible} == {"port", "link"}
    [port] = cloud.find("port")
    assert (port["id"] != old, port["device_id"]) == (True, stack["router"].physical_id)
