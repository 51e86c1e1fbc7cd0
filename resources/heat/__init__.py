"""The OS::Heat types."""
