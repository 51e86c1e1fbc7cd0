"""Stored plans and approval rules."""
