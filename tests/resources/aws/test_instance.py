from tests.resources.nova.scenery import network, ports, volume_row

INSTANCE = "AWS::EC2::Instance"


def test_an_instance_on_a_subnet_has_its_groups_and_volumes_and_follows_the_subnet(bench):
    (old_net, old), (_, new) = network(bench), network(bench, "10.42.0.0/24")
    group = bench.create("AWS::EC2::SecurityGroup", {"GroupDescription": "web"}).id
    volume = bench.create("AWS::EC2::Volume", {"AvailabilityZone": "nova", "Size": 1}).id
    properties = {
        "ImageId": "cirros",
        "InstanceType": "m1.tiny",
        "SecurityGroups": [group],
        "Volumes": [{"VolumeId": volume, "Device": "/dev/vdc1"}],
    }
    instance = bench.create(INSTANCE, {**properties, "SubnetId": old})
    assert [row["server_id"] for row in volume_row(bench, volume)["attachments"]] == [instance.id]

    bench.update(instance, {**properties, "SubnetId": new})

    [port] = ports(bench, device_id=instance.id)
    assert (port["security_groups"], port["fixed_ips"][0]["subnet_id"]) == ([group], new)
    assert bench.attribute(instance, "PrivateIp") == port["fixed_ips"][0]["ip_address"]
    assert bench.attribute(instance, "AvailabilityZone") == "nova"
    assert [claim.property for claim in bench.claims(instance)] == ["Volumes"]
    assert ports(bench, network_id=old_net) == []


def test_what_an_instance_could_not_honour_is_refused(bench):
    hints = {"PlacementGroupName": "one", "NovaSchedulerHints": [{"Key": "group", "Value": "other"}]}
    portless = {"PrivateIpAddress": "10.0.0.9", "SourceDestCheck": False}

    flaws = bench.flaws(INSTANCE, {"ImageId": "cirros", "InstanceType": "m1.tiny", **hints, **portless})

    assert [flaw.where[0] for flaw in flaws] == ["PlacementGroupName", *portless]
