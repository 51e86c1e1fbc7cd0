"""OS::Neutron types."""
