import pytest

SHOP = """
parameters:
  domain: {type: string}
  name: {type: string, default: www}
  type: {type: string, default: A}
  data: {type: string, default: 192.0.2.1}
resources:
  below:
    type: OS::Designate::Zone
    properties: {name: {list_join: [., [eu, get_param: domain]]}, email: dns@example.org}
  zone: {type: OS::Designate::Zone, properties: {name: {get_param: domain}, email: dns@example.org}}
  www:
    type: OS::Designate::RecordSet
    properties:
      zone: {get_resource: zone}
      name: {get_param: name}
      type: {get_param: type}
      records: [get_param: data]
"""


@pytest.fixture
def domain(stack, cloud):
    name = f"{cloud.tenant}.example.org."
    assert stack.create(SHOP, parameters={"domain": name}) == "CREATE_COMPLETE"
    return name


def records(stack, cloud):
    rows = cloud.call("GET", f"/dns/v2/zones/{stack['zone'].physical_id}/recordsets")["recordsets"]
    return [(row["name"], row["type"], row["records"]) for row in rows]


def test_an_address_gives_way_to_an_alias_of_the_same_name(stack, cloud, domain):
    alias = {"domain": domain, "name": f"www.{domain}", "type": "CNAME", "data": "cdn.example.org."}

    assert stack.update(SHOP, parameters=alias) == "UPDATE_COMPLETE", stack.reason

    assert records(stack, cloud) == [(f"www.{domain}", "CNAME", ["cdn.example.org."])]
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}


def test_a_zone_is_not_deleted_ahead_of_its_replacement_without_a_confirmation(stack, cloud, domain):
    zones, hinted = (
        cloud.ids("zone"),
        SHOP.replace("{name: {get_param: domain},", "{attributes: {tier: a}, name: {get_param: domain},"),
    )

    assert stack.update(hinted, parameters={"domain": domain}) == "UPDATE_FAILED"

    assert "holds data" in stack.reason
    assert (cloud.ids("zone"), len(records(stack, cloud))) == (zones, 1)


def test_a_delete_that_ends_in_error_is_a_failure_and_can_be_repeated(stack, cloud, domain):
    cloud.fault("DELETE", "/zones/*/recordsets/*", "error", count=1)

    assert stack.delete() == "DELETE_FAILED"
    assert len(cloud.ids("recordset")) == 1
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}


def test_a_zone_in_error_is_kept_and_nobody_is_told_to_replace_it(stack, cloud, domain):
    before = cloud.everything()
    cloud.tamper("zone", stack["zone"].physical_id, status="ERROR")
    cloud.tamper("recordset", stack["www"].physical_id, status="ERROR")

    assert stack.update(SHOP, parameters={"domain": domain}, converge=True) == "UPDATE_COMPLETE", stack.reason

    assert cloud.everything() == before
    assert (stack["zone"].health, "keeps trying by itself" in stack["zone"].problem) == ("unknown", True)


def test_a_create_that_ended_in_error_goes_on_with_the_same_zone_once_that_has_cleared(stack, cloud):
    parameters = {"domain": f"{cloud.tenant}.example.org."}
    cloud.fault("POST", "/zones", "error", count=1)
    assert stack.create(SHOP, parameters=parameters) == "CREATE_FAILED"
    [zone] = cloud.ids("zone")

    assert stack.update(SHOP, parameters=parameters) == "UPDATE_FAILED"
    assert ("try again later" in stack.reason, cloud.ids("zone")) == (True, [zone])
    cloud.tamper("zone", zone, status="ACTIVE")

    assert stack.update(SHOP, parameters=parameters) == "UPDATE_COMPLETE", stack.reason
    assert stack["zone"].physical_id == zone


def test_a_zone_that_is_being_deleted_is_not_taken_up_and_its_successor_waits(bench, cloud):
    properties = {"name": f"{cloud.tenant}.example.org.", "email": "dns@example.org"}
    old, new = bench.create("OS::Designate::Zone", properties), bench.prepare("OS::Designate::Zone", properties)
    cloud.fault("DELETE", "/zones/*", "stall")
    old.kind.delete(old.ctx, old.thing)

    seen, answer = bench.observe(old), new.kind.create(new.ctx, new.thing.values)

    cloud.clear_faults()
    assert (seen.health, seen.complete) == ("broken", False)
    assert answer.reason == "an earlier zone of this name is being deleted"
    assert [bench.build(new).id] == cloud.ids("zone")


@pytest.mark.parametrize(
    ("properties", "where"),
    [
        ({"name": "example.org", "email": "a@example.org"}, "name"),
        ({"name": "example.org."}, "email"),
        ({"name": "example.org.", "type": "SECONDARY"}, "primaries"),
        ({"name": "example.org.", "type": "SECONDARY", "masters": ["192.0.2.1"], "ttl": 5}, "ttl"),
    ],
)
def test_what_designate_would_refuse_is_found_beforehand(bench, properties, where):
    assert [flaw.where for flaw in bench.flaws("OS::Designate::Zone", properties)] == [(where,)]


def test_a_record_set_with_no_name_is_given_one_within_its_zone(stack, cloud, domain):
    assert stack.update(SHOP, parameters={"domain": domain, "name": ""}) == "UPDATE_COMPLETE", stack.reason

    [(name, _, _)] = records(stack, cloud)
    assert name.startswith("web-www-")
    assert name.endswith(f".{domain}")
