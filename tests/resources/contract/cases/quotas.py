from resources.registry import all_types
from tests.resources.contract.case import Case, Ref, put, showing
from tests.resources.contract.cases.keystone import PROJECT


def quota(type_name, path, key, *touches):
    """It begins with the first limit, and the update sets all the others instead. The first has no default limit."""
    kind, path = all_types()[type_name], f"{path}/{{project}}"
    first, *others = list(kind.properties)[1:]
    update = {name: 20 + place for place, name in enumerate(others)}
    return Case(
        type_name,
        {"project": Ref("project"), first: 7},
        given={**PROJECT, "other": ("OS::Keystone::Project", {})},
        update={first: None, **update},
        touches=touches,
        replace={"project": Ref("other")},
        drift=put(kind.service, path, {key: {first: 8}}),
        drifted=(first,),
        **showing(kind.service, path, key, {first: 7}, {first: -1}),
        findable=False,
        vanishes=False,
        admin=True,
        needs=(kind.service,),
    )


CASES = [
    quota("OS::Nova::Quota", "/os-quota-sets", "quota_set"),
    quota("OS::Cinder::Quota", "/os-quota-sets", "quota_set"),
    quota("OS::Neutron::Quota", "/quotas", "quota"),
    quota("OS::Octavia::Quota", "/lbaas/quotas", "quota", "load_balancer", "health_monitor"),
]
