"""Heat's types that Anneal does not have, so that one of them is not taken for a misspelling."""

from fnmatch import fnmatchcase


def _named(prefix: str, names: str) -> list[str]:
    return [prefix + name for name in names.split()]


LACKING = frozenset(
    [
        *_named("AWS::", "CloudWatch::Alarm ElasticLoadBalancing::LoadBalancer IAM::AccessKey IAM::User"),
        *_named("AWS::", "RDS::DBInstance"),
        *_named("OS::", "Blazar::Host Blazar::Lease Heat::AccessPolicy Ironic::Port Zun::Container"),
        *_named("OS::", "Magnum::Cluster Magnum::ClusterTemplate Trove::Cluster Trove::Instance"),
        *_named("OS::Mistral::", "CronTrigger ExternalResource Workflow"),
        *_named("OS::Neutron::", "Firewall FirewallPolicy FirewallRule L2Gateway L2GatewayConnection NetworkGateway"),
        *_named("OS::Neutron::", "IKEPolicy IPsecPolicy IPsecSiteConnection VPNService TaaS::TapFlow TaaS::TapService"),
        *_named("OS::Neutron::", "FlowClassifier PortChain PortPair PortPairGroup"),
        *_named("OS::Zaqar::", "MistralTrigger Queue SignedQueueURL Subscription"),
    ]
)
# The types that Heat has deprecated, hidden or removed, as patterns, each with what has taken its place.
RETIRED = {
    **dict.fromkeys(
        _named("OS::", "Aodh::Alarm Ceilometer::Alarm Metering::Alarm Heat::CWLiteAlarm"),
        "OS::Aodh::GnocchiAggregationByResourcesAlarm",
    ),
    **dict.fromkeys(_named("OS::", "Aodh::CombinationAlarm Ceilometer::CombinationAlarm"), "OS::Aodh::CompositeAlarm"),
    **{
        f"OS::Neutron::{version}{name}": f"OS::Octavia::{name}"
        for version in ("", "LBaaS::")
        for name in ("LoadBalancer", "Pool", "PoolMember", "HealthMonitor")
    },
    **{f"OS::Neutron::LBaaS::{name}": f"OS::Octavia::{name}" for name in ("Listener", "L7Policy", "L7Rule")},
    "OS::Designate::Domain": "OS::Designate::Zone",
    "OS::Designate::Record": "OS::Designate::RecordSet",
    "OS::Glance::Image": "OS::Glance::WebImage",
    **dict.fromkeys(_named("OS::", "Heat::HARestarter Magnum::Bay Magnum::BayModel"), ""),
    **dict.fromkeys(_named("OS::", "Monasca::* Sahara::* Senlin::* Vitrage::*"), ""),
}


def why_absent(type_name: str) -> str:
    """Return sentences about a type that Heat has or had and Anneal has not; nothing for any other name."""
    name = type_name.replace("OS::Quantum::", "OS::Neutron::")
    if name in LACKING:
        return "Heat has this type, and Anneal lacks it. A plug-in or an environment can supply it."
    for pattern, successor in RETIRED.items():
        if fnmatchcase(name, pattern):
            return f"Heat has retired this type. Use {successor}." if successor else "Heat has retired this type."
    return ""
