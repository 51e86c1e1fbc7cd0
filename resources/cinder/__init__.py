"""OS::Cinder types."""
