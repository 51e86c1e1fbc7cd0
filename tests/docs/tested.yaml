# What docs/types.md cannot learn from the contract suite's cases: where they have been run.

# The types whose cases have passed against the real service. Any other has run on the sandbox only.
real:
  - AWS::EC2::EIP
  - AWS::EC2::EIPAssociation
  - AWS::EC2::Instance
  - AWS::EC2::NetworkInterface
  - AWS::EC2::SecurityGroup
  - AWS::EC2::Volume
  - AWS::EC2::VolumeAttachment
  - OS::Aodh::CompositeAlarm
  - OS::Aodh::EventAlarm
  - OS::Aodh::GnocchiAggregationByMetricsAlarm
  - OS::Aodh::GnocchiAggregationByResourcesAlarm
  - OS::Aodh::GnocchiResourcesAlarm
  - OS::Cinder::EncryptedVolumeType
  - OS::Cinder::Volume
  - OS::Cinder::VolumeAttachment
  - OS::Cinder::VolumeType
  - OS::Designate::RecordSet
  - OS::Designate::Zone
  - OS::Neutron::AddressScope
  - OS::Neutron::ExtraRoute
  - OS::Neutron::ExtraRouteSet
  - OS::Neutron::FloatingIP
  - OS::Neutron::FloatingIPAssociation
  - OS::Neutron::FloatingIPPortForward
  - OS::Neutron::Net
  - OS::Neutron::Port
  - OS::Neutron::ProviderNet
  - OS::Neutron::QoSBandwidthLimitRule
  - OS::Neutron::QoSDscpMarkingRule
  - OS::Neutron::QoSMinimumBandwidthRule
  - OS::Neutron::QoSMinimumPacketRateRule
  - OS::Neutron::QoSPolicy
  - OS::Neutron::RBACPolicy
  - OS::Neutron::Router
  - OS::Neutron::RouterGateway
  - OS::Neutron::RouterInterface
  - OS::Neutron::SecurityGroup
  - OS::Neutron::SecurityGroupRule
  - OS::Neutron::Subnet
  - OS::Neutron::SubnetPool
  - OS::Neutron::Trunk
  - OS::Nova::Flavor
  - OS::Nova::FloatingIP
  - OS::Nova::FloatingIPAssociation
  - OS::Nova::KeyPair
  - OS::Nova::Server
  - OS::Nova::ServerGroup
  - OS::Octavia::HealthMonitor
  - OS::Octavia::L7Policy
  - OS::Octavia::L7Rule
  - OS::Octavia::Listener
  - OS::Octavia::LoadBalancer
  - OS::Octavia::Pool
  - OS::Octavia::PoolMember
  - OS::Swift::Container

# Properties of those types that have been tested, but only on the sandbox.
sandbox:
  AWS::EC2::Volume: [SnapshotId]
  OS::Cinder::Volume: [backup_id]

# What a reader should know of the runs against real services.
notes:
  - >-
    Octavia 19 ran with amphorae that carry no traffic, Designate 23 with no name server of its own, Swift 2.38 with one
    replica, and Aodh 23 without its evaluator. A pool or a zone in ERROR has been tested on the sandbox only.
  - >-
    Trunks, port forwards and QoS ran on a Neutron with no agents and a fake trunk driver.
  - >-
    Backups of volumes, and so a volume's snapshot, restore and deletion policy Snapshot, have run on the sandbox only.
