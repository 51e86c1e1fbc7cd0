"""Decide, order and diff. Pure: no Django, no I/O."""
