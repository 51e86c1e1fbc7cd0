"""Carries operations out."""
