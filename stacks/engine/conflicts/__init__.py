"""Looks at what is in a step's way, asks `plan.conflicts` what to do, and does it."""
