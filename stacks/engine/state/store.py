"""The store that types are handed: one project's software configs, deployments and inboxes."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime

from django.db import connection, transaction
from django.utils import timezone

from resources.contract import Config, Deployment
from resources.values import Values
from stacks.engine.runtime.errors import LeaseLost
from stacks.engine.runtime.scheduler import CALL_THREAD
from stacks.models import Message, SoftwareConfig, SoftwareDeployment, Stack

_CONNECTIONS = threading.BoundedSemaphore(4)  # that the threads of a process's calls may have open for the store


@contextmanager
def _connected() -> Iterator[None]:
    """On a call's thread, give the connection back at once, as the call may go on to wait for the cloud."""
    if not threading.current_thread().name.startswith(CALL_THREAD) or connection.in_atomic_block:
        yield
        return
    with _CONNECTIONS, closing(connection):
        yield


@dataclass(frozen=True)
class ProjectStore:
    project_id: str
    leased: Stack | None = None  # for a worker: its writes are refused once it has lost this stack's lease

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with _connected(), transaction.atomic():
            if (stack := self.leased) and not Stack.objects.filter(id=stack.id, fence=stack.fence).update(
                fence=stack.fence
            ):
                raise LeaseLost("Another worker has taken the stack over.")
            yield

    @_connected()
    def config(self, config_id: str) -> Config | None:
        row = SoftwareConfig.objects.filter(project_id=self.project_id, id=config_id).first()
        return config_from(row) if row else None

    def save_config(self, config: Config) -> None:
        defaults = {"body": vars(config)}
        with self._writing():
            SoftwareConfig.objects.update_or_create(project_id=self.project_id, id=config.id, defaults=defaults)

    def delete_config(self, config_id: str) -> None:
        with self._writing():
            SoftwareConfig.objects.filter(project_id=self.project_id, id=config_id).delete()

    @_connected()
    def deployment(self, deployment_id: str) -> Deployment | None:
        row = SoftwareDeployment.objects.filter(project_id=self.project_id, id=deployment_id).first()
        return deployment_from(row) if row else None

    @_connected()
    def deployments(self, server_id: str) -> list[Deployment]:
        found = SoftwareDeployment.objects.filter(project_id=self.project_id, server_id=server_id)
        return [deployment_from(row) for row in found.order_by("created_at")]

    def save_deployment(self, deployment: Deployment) -> None:
        fields = {"server_id": deployment.server_id, "body": vars(deployment)}
        with self._writing():
            SoftwareDeployment.objects.update_or_create(
                project_id=self.project_id,
                id=deployment.id,
                defaults={**fields, "updated_at": timezone.now()},
                create_defaults=fields,
            )

    def delete_deployment(self, deployment_id: str) -> None:
        with self._writing():
            SoftwareDeployment.objects.filter(project_id=self.project_id, id=deployment_id).delete()

    def post(self, box: str, message: Values) -> None:
        with self._writing():
            Message.objects.create(project_id=self.project_id, box=box, body=dict(message))

    @_connected()
    def messages(self, box: str) -> list[Values]:
        messages = Message.objects.filter(project_id=self.project_id, box=box).order_by("id")
        return list(messages.values_list("body", flat=True))

    def empty(self, box: str) -> None:
        with self._writing():
            Message.objects.filter(project_id=self.project_id, box=box).delete()


def config_from(row: SoftwareConfig) -> Config:
    return Config(**{**row.body, "creation_time": _stamp(row.created_at)})


def deployment_from(row: SoftwareDeployment) -> Deployment:
    return Deployment(**{**row.body, "creation_time": _stamp(row.created_at), "updated_time": _stamp(row.updated_at)})


def _stamp(moment: datetime | None) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else ""
