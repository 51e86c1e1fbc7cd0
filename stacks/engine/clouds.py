"""Each project's connection to its cloud, shared by the threads of a process."""

import functools
import hmac
import json
from typing import Any

from django.conf import settings

from resources.cloud import OpenStack
from stacks.models import Project

SANDBOX_REGION = "RegionOne"


def cloud_for(project: Project) -> OpenStack:
    """Signs in on first use, not here."""
    return _connection(json.dumps(project.cloud or sandbox_config(project), sort_keys=True))


def region_of(project: Project) -> str:
    return str(project.cloud.get("region_name", "")) if project.cloud else SANDBOX_REGION


def sandbox_url() -> str:
    """As configured, or else where `up` last served it."""
    noted = settings.ANNEAL_HOME / "sandbox.url"
    return str(settings.ANNEAL_SANDBOX_URL or (noted.read_text().strip() if noted.exists() else ""))


def sandbox_config(project: Project) -> dict[str, Any]:
    user = f"admin:{project.id}" if project.sandbox_admin else project.id
    auth = {
        "auth_url": f"{sandbox_url()}/identity/v3",
        "username": user,
        "password": hmac.new(settings.ANNEAL_SANDBOX_KEY.encode(), user.encode(), "sha256").hexdigest(),
        "project_name": project.id,
        "user_domain_id": "default",
        "project_domain_id": "default",
    }
    return {"auth": auth, "region_name": SANDBOX_REGION}


@functools.lru_cache(maxsize=256)
def _connection(config: str) -> OpenStack:
    return OpenStack(json.loads(config), concurrency=settings.ANNEAL_THREADS)
