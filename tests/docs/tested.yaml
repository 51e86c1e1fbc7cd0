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
  - OS::Cinder::EncryptedVolumeType
  - OS::Cinder::Volume
  - OS::Cinder::VolumeAttachment
  - OS::Cinder::VolumeType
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

# Properties of those types that have been tested, but only on the sandbox.
sandbox:
  AWS::EC2::Volume: [SnapshotId]
  OS::Cinder::Volume: [backup_id]

# What a reader should know of the runs against real services.
notes:
  - >-
    The Octavia, Designate, Swift and Aodh types have never met the real services. Their requests follow the source of
    Octavia 19, Designate 23 and Aodh 23, and descriptions of Swift's API. openstacksdk drives the sandbox's versions in a test.
  - >-
    Trunks, port forwards and QoS ran on a Neutron with no agents and a fake trunk driver.
  - >-
    Backups of volumes, and so a volume's snapshot, restore and deletion policy Snapshot, have run on the sandbox only.
  - >-
    The requests to Octavia, Designate and Aodh were checked against those services' source. Those to Swift follow API
    references and openstacksdk.
