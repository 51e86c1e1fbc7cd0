"""What a design comes to when it is created at once in an empty tenant. However a stack got there, it must match."""

from dataclasses import dataclass

from resources.neutron.networks.subnet import addresses_every_port
from stacks.hot import Invalid
from stacks.operations.stacks import actions
from tests.histories.every_type.site import Site


@dataclass(frozen=True)
class Twin:
    refusal: str = ""  # why the design is not valid
    picture: object = None
    wiring: object = None


# Fields that the cloud chooses unless a template gives them, and that then keep whatever value they have.
LEFT_TO_THE_CLOUD = {"cidr", "mtu", "position"}
GO_WHEN_LEFT_OUT = ("gateway_ip", "allocation_pools")
INHERITED = {"port_security_enabled", "security_groups"}  # by a port, from what its network had when it was made
FROM_THE_TYPE = {"multiattach", "encrypted"}  # by a volume, from what its type had when it was made
_known = {}


def twin_of(design, admin, make_sandbox):
    key = repr((design, admin))
    if key not in _known:
        _known[key] = _made(design, admin, make_sandbox)
    return _known[key]


def _made(design, admin, make_sandbox):
    site = Site(make_sandbox(admin))
    app = site.cloud.operator.served.app
    pace, app.pace = app.pace, 0
    try:
        stack = site.create("web", site.source_of(design))
        site.work()
        if len(design.resources) > 1 and not stack.row.failure:  # two resources may undo each other's work
            actions.check(site.actor, stack.row)
            site.work()
        if stack.row.status != "COMPLETE":
            return Twin(stack.reason)
        labels = site.labels(stack)
        return Twin("", site.cloud.picture(labels, repr(design)), None if pace else site.cloud.wiring(labels))
    except Invalid as error:
        return Twin(str(error))
    finally:
        app.pace = pace
        site.close()


def assert_alike(twin, cloud, labels, design, earlier, lacked_subnet=False):
    """The cloud holds what a fresh create would have made: nothing is missing, miswired, stale or left over."""
    assert not twin.refusal, f"a fresh create fails: {twin.refusal}"
    resources = design.resources
    if any(resource.type_name.endswith("AutoScalingGroup") for resource in resources.values()):
        return  # it keeps the size that it has
    past = [(name, old) for each in earlier for name, old in each.resources.items() if name in resources]
    kept = {name for name, old in past if _leaves_out_what_is_fixed(resources[name], old)}
    once_named = {name for name, old in past if name in kept and old.properties.keys() & {"id", "flavorid"}}
    switched = any("port_security_enabled" in old.properties for _, old in past if old.type_name.endswith("Net"))
    retyped = any(old != resources[name] for name, old in past if old.type_name.endswith("VolumeType"))

    subnets = _subnets(design)
    lacked_subnet |= any(_subnets(each) < subnets for each in earlier)
    # A port gets no address from a subnet that takes the place of one which addressed every port by itself.
    lacked_subnet |= any(_no_longer_automatic(resources[name], old) for name, old in past)
    # As in Heat, a gateway or pools that a subnet was made with go when they are left out.
    dropped = {(name, n) for name, old in past for n in GO_WHEN_LEFT_OUT if n in old.properties}
    dropped = {(name, n) for name, n in dropped if n not in resources[name].properties}

    def counts(label, key):
        name = label.rpartition(" ")[2].rpartition("/")[2].removesuffix("-renamed")
        free = key in LEFT_TO_THE_CLOUD or (switched and key in INHERITED and not label.startswith("network"))
        written = resources[name].properties if name in resources else {}
        if "subnet" not in str(written):  # it is put on any subnet, and on none while there is none
            free |= key in ("fixed_ips.subnet_id", "_addresses") and (subnets > 1 or lacked_subnet)
            free |= key == "fixed_ips.ip_address" and lacked_subnet
        if retyped and key in FROM_THE_TYPE and not written.get(key):
            return False
        free |= key == "size" and "source_volid" in written  # a copy has the size that its source had
        free |= (name, key.partition(".")[0]) in dropped
        if label.startswith("member") and key == "subnet_id":
            return False  # a member without one is on its balancer's subnet, so naming that replaces nothing
        if key == "id":
            return name not in once_named
        return not (name in kept or (free and key not in str(resources.get(name))))

    if cloud.faulty:
        seen = cloud.picture(labels, repr(design))
        missing, extra = (
            sorted(f for f in facts if counts(*f[:2])) for facts in (twin.picture - seen, seen - twin.picture)
        )
    else:
        seen = cloud.wiring(labels)
        differing = [link for link in twin.wiring if seen.get(link) != twin.wiring[link] and counts(*link)]
        missing, extra = ([(*link, each.get(link)) for link in differing] for each in (twin.wiring, seen))
    assert not (missing or extra), f"unlike a fresh create, it lacks {missing[:6]} and has {extra[:6]}"


def _no_longer_automatic(resource, old):
    return addresses_every_port(old.properties) and not addresses_every_port(resource.properties)


def _subnets(design):
    return sum(resource.type_name.endswith("Subnet") for resource in design.resources.values())


def _leaves_out_what_is_fixed(resource, old):
    """Such an edit replaces nothing, so the thing keeps the value that it was made with."""
    declared = resource.declaration.properties
    return any(n in declared and not declared[n].updatable for n in old.properties.keys() - resource.properties.keys())
