"""Approval by a second person: the rule that asks for it, and the stored plans that get it."""
