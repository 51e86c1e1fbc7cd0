"""Floating IPs, and what points them at ports."""
