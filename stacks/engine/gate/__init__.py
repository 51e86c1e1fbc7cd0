"""Gathers what `plan.gate` needs to know of a call: its effects, and whose things they fall on."""
