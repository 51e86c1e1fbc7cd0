"""OS::Nova types."""
