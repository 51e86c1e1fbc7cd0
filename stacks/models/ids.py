"""Identifiers, in the forms that OpenStack clients expect."""

import uuid


def new_id() -> str:
    return str(uuid.uuid4())


def new_project_id() -> str:
    return uuid.uuid4().hex
