"""Keystone: projects, people, their roles, and the catalog."""
