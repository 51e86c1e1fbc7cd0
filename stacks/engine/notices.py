"""Tells people of a failure or of new drift."""

from stacks.models import Operation, Stack


def notify(stack: Stack, operation: Operation, health_before: str) -> None:
    pass
