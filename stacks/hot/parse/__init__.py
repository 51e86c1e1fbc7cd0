"""Reads templates and environments from their files."""
