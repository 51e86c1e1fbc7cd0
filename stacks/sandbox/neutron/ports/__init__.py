"""Ports, their addresses, and trunks."""
