"""Handing out and revoking API secrets, which is audited."""

from typing import Any

import yaml
from django.contrib.auth.models import User
from django.db import transaction

from stacks.models import Project
from stacks.operations.access import Actor
from stacks.operations.accounts import credentials
from stacks.operations.audit import audit


def make_clouds_yaml(user: User, project: Project, label: str, *, plan_only: bool = False) -> str:
    """Returns a clouds.yaml with a new API secret, which has the member's role unless it is only for planning."""
    return as_clouds_yaml({"anneal": new_cloud_entry(user.username, user, project, label, plan_only=plan_only)})


def as_clouds_yaml(entries: dict[str, Any]) -> str:
    return yaml.safe_dump({"clouds": entries}, sort_keys=False)


@transaction.atomic
def new_cloud_entry(by: str, user: User, project: Project, label: str, *, plan_only: bool = False) -> dict[str, Any]:
    row, text = credentials.make_secret(user, project, label, plan_only=plan_only)
    made = {"id": row.id, "label": row.label} | ({"plan_only": True} if plan_only else {})
    audit(by, project, "make API secret", user.username, after=made)
    return credentials.cloud_entry(user, project, text)


@transaction.atomic
def revoke_secret(actor: Actor, secret_id: str) -> None:
    row = credentials.secrets_of(actor).filter(id=secret_id).first()
    credentials.revoke_secret(actor, secret_id)
    assert row
    audit(actor.name, actor.project, "revoke API secret", row.user.username, before={"id": row.id, "label": row.label})
