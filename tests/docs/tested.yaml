# What docs/types.md cannot learn from the contract suite's cases: where they have been run.

# The cases whose `test_life`, and `test_replacement` if they have one, have passed against the real service.
real:
  - AWS.EC2.EIP
  - AWS.EC2.EIPAssociation
  - AWS.EC2.EIPAssociation-by-id
  - AWS.EC2.Instance
  - AWS.EC2.Instance-disks
  - AWS.EC2.Instance-forwarding
  - AWS.EC2.Instance-options
  - AWS.EC2.NetworkInterface
  - AWS.EC2.NetworkInterface-forwarding
  - AWS.EC2.RouteTable
  - AWS.EC2.SecurityGroup
  - AWS.EC2.SecurityGroup-owned-peers
  - AWS.EC2.SecurityGroup-peers
  - AWS.EC2.Subnet
  - AWS.EC2.SubnetRouteTableAssociation
  - AWS.EC2.VPC
  - AWS.EC2.VPCGatewayAttachment
  - AWS.EC2.Volume
  - AWS.EC2.VolumeAttachment
  - AWS.S3.Bucket
  - OS.Aodh.CompositeAlarm
  - OS.Aodh.CompositeAlarm-options
  - OS.Aodh.EventAlarm
  - OS.Aodh.EventAlarm-options
  - OS.Aodh.GnocchiAggregationByMetricsAlarm
  - OS.Aodh.GnocchiAggregationByMetricsAlarm-options
  - OS.Aodh.GnocchiAggregationByResourcesAlarm
  - OS.Aodh.GnocchiAggregationByResourcesAlarm-options
  - OS.Aodh.GnocchiResourcesAlarm
  - OS.Aodh.GnocchiResourcesAlarm-options
  - OS.Aodh.LBMemberHealthAlarm
  - OS.Aodh.LBMemberHealthAlarm-options
  - OS.Aodh.PrometheusAlarm
  - OS.Aodh.PrometheusAlarm-options
  - OS.Barbican.CertificateContainer
  - OS.Barbican.GenericContainer
  - OS.Barbican.Order
  - OS.Barbican.Order-pair
  - OS.Barbican.RSAContainer
  - OS.Barbican.Secret
  - OS.Barbican.Secret-bytes
  - OS.Cinder.EncryptedVolumeType
  - OS.Cinder.QoSAssociation
  - OS.Cinder.QoSSpecs
  - OS.Cinder.Quota
  - OS.Cinder.Volume
  - OS.Cinder.Volume-copy
  - OS.Cinder.Volume-from-a-snapshot
  - OS.Cinder.Volume-retyped
  - OS.Cinder.VolumeAttachment
  - OS.Cinder.VolumeType
  - OS.Designate.RecordSet
  - OS.Designate.Zone
  - OS.Designate.Zone-hinted
  - OS.Designate.Zone-secondary
  - OS.Glance.WebImage
  - OS.Glance.WebImage-for-another
  - OS.Glance.WebImage-shared
  - OS.Heat.SwiftSignal
  - OS.Heat.SwiftSignalHandle
  - OS.Keystone.Domain
  - OS.Keystone.Endpoint
  - OS.Keystone.Group
  - OS.Keystone.Group-roles
  - OS.Keystone.GroupRoleAssignment
  - OS.Keystone.Project
  - OS.Keystone.Project-child
  - OS.Keystone.Region
  - OS.Keystone.Role
  - OS.Keystone.Service
  - OS.Keystone.User
  - OS.Keystone.User-roles
  - OS.Keystone.UserRoleAssignment
  - OS.Manila.SecurityService
  - OS.Manila.Share
  - OS.Manila.Share-from-a-snapshot
  - OS.Manila.Share-rules
  - OS.Manila.Share-typed
  - OS.Manila.ShareNetwork
  - OS.Manila.ShareType
  - OS.Neutron.AddressScope
  - OS.Neutron.AddressScope-theirs
  - OS.Neutron.ExtraRoute
  - OS.Neutron.ExtraRouteSet
  - OS.Neutron.FloatingIP
  - OS.Neutron.FloatingIP-chosen
  - OS.Neutron.FloatingIPAssociation
  - OS.Neutron.FloatingIPPortForward
  - OS.Neutron.MeteringLabel
  - OS.Neutron.MeteringRule
  - OS.Neutron.Net
  - OS.Neutron.Net-dns-and-qos
  - OS.Neutron.Net-hosted
  - OS.Neutron.Net-theirs
  - OS.Neutron.Port
  - OS.Neutron.Port-bare
  - OS.Neutron.Port-dns
  - OS.Neutron.Port-options
  - OS.Neutron.Port-qos
  - OS.Neutron.ProviderNet
  - OS.Neutron.ProviderNet-vlan
  - OS.Neutron.QoSBandwidthLimitRule
  - OS.Neutron.QoSBandwidthLimitRule-options
  - OS.Neutron.QoSDscpMarkingRule
  - OS.Neutron.QoSDscpMarkingRule-options
  - OS.Neutron.QoSMinimumBandwidthRule
  - OS.Neutron.QoSMinimumBandwidthRule-options
  - OS.Neutron.QoSMinimumPacketRateRule
  - OS.Neutron.QoSMinimumPacketRateRule-options
  - OS.Neutron.QoSPolicy
  - OS.Neutron.QoSPolicy-theirs
  - OS.Neutron.Quota
  - OS.Neutron.RBACPolicy
  - OS.Neutron.RBACPolicy-theirs
  - OS.Neutron.Router
  - OS.Neutron.Router-chosen-gateway
  - OS.Neutron.Router-theirs
  - OS.Neutron.RouterGateway
  - OS.Neutron.RouterInterface
  - OS.Neutron.RouterInterface-by-port
  - OS.Neutron.SecurityGroup
  - OS.Neutron.SecurityGroup-own-egress
  - OS.Neutron.SecurityGroup-stateless
  - OS.Neutron.SecurityGroupRule
  - OS.Neutron.SecurityGroupRule-egress
  - OS.Neutron.Segment
  - OS.Neutron.Subnet
  - OS.Neutron.Subnet-from-a-pool
  - OS.Neutron.Subnet-ipv6-without-gateway
  - OS.Neutron.Subnet-segment
  - OS.Neutron.Subnet-theirs
  - OS.Neutron.SubnetPool
  - OS.Neutron.SubnetPool-theirs
  - OS.Neutron.Trunk
  - OS.Neutron.Trunk-named
  - OS.Nova.Flavor
  - OS.Nova.Flavor-options
  - OS.Nova.FloatingIP
  - OS.Nova.FloatingIPAssociation
  - OS.Nova.HostAggregate
  - OS.Nova.HostAggregate-hosts
  - OS.Nova.KeyPair-generated
  - OS.Nova.KeyPair-imported
  - OS.Nova.KeyPair-of-a-user
  - OS.Nova.Quota
  - OS.Nova.Server
  - OS.Nova.Server-disks
  - OS.Nova.Server-floating
  - OS.Nova.Server-old-disks
  - OS.Nova.Server-options
  - OS.Nova.Server-own-port
  - OS.Nova.Server-rebuilt-whole
  - OS.Nova.Server-resized-whole
  - OS.Nova.Server-swift
  - OS.Nova.ServerGroup
  - OS.Nova.ServerGroup-soft
  - OS.Octavia.AvailabilityZone
  - OS.Octavia.AvailabilityZoneProfile
  - OS.Octavia.Flavor
  - OS.Octavia.FlavorProfile
  - OS.Octavia.HealthMonitor
  - OS.Octavia.HealthMonitor-options
  - OS.Octavia.L7Policy
  - OS.Octavia.L7Policy-options
  - OS.Octavia.L7Rule
  - OS.Octavia.L7Rule-options
  - OS.Octavia.Listener
  - OS.Octavia.Listener-options
  - OS.Octavia.LoadBalancer
  - OS.Octavia.LoadBalancer-options
  - OS.Octavia.Pool
  - OS.Octavia.Pool-options
  - OS.Octavia.PoolMember
  - OS.Octavia.PoolMember-options
  - OS.Octavia.Quota
  - OS.Swift.Container

# The cases that the lab cannot serve, and why.
unserved:
  AWS.EC2.Volume-from-a-backup: the lab has no backup service
  OS.Cinder.Volume-from-a-backup: the lab has no backup service
  OS.Manila.Share-served: the lab's Manila has no share servers
  OS.Neutron.FloatingIP-dns: Neutron keeps it only with an external DNS driver, which the lab lacks
  OS.Neutron.Router-hosted: the lab has no L3 agent
  OS.Nova.Server-no-address: the Neutron that the lab's Nova uses lacks `ip_allocation`
  OS.Nova.Server-qos: the Neutron that the lab's Nova uses lacks QoS and uplink status

# What a reader should know of the runs against real services.
notes:
  - >-
    The lab is OpenStack 2026.2's own services with a fake hypervisor, port binding and volume storage. No guest runs, so
    a case shows that Nova accepts `admin_user`, `admin_pass`, `personality` or a disk's bus, and not what a guest gets.
  - >-
    Octavia 19 ran with amphorae that carry no traffic, Designate 23 with no name server of its own, Swift 2.38 with one
    replica, and Aodh 23 without its evaluator. A pool or a zone in ERROR has been tested on the sandbox only.
  - >-
    The Neutron cases ran on a second Neutron that also had QoS, trunks, port forwards, segments, DNS and uplink status
    switched on, with a fake trunk driver and agents that were only registered. The lab's own skips those that need these.
  - >-
    Backups of volumes, and so a volume's snapshot, restore and deletion policy Snapshot, have run on the sandbox only.
  - >-
    Nova's quota ran on a second Nova API with quotas switched on, and the images on a second Glance that may download
    from loopback. Manila 23 ran with its dummy driver, and Barbican 23 with the `simple_crypto` store.
  - >-
    Segments and metering ran on a copy of Neutron with those two plug-ins switched on, and no metering agent. Several
    signals to one SwiftSignalHandle ran on a copy of Swift's proxy with `allow_versioned_writes`, which the lab's lacks.
  - >-
    A group's `InstanceId` and a stack's `credential_secret_id` have tests of whole stacks instead of cases.
    These have passed against the lab's Nova and Barbican, with an Anneal as the other cloud.
