"""The store that types are handed: one project's software configs, deployments and inboxes."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from resources.contract import Config, Deployment
from resources.values import Values
from stacks.models import Message, SoftwareConfig, SoftwareDeployment, rows


@dataclass(frozen=True)
class ProjectStore:
    project_id: str

    def config(self, config_id: str) -> Config | None:
        row = SoftwareConfig.objects.filter(project_id=self.project_id, id=config_id).first()
        return config_from(row) if row else None

    def save_config(self, config: Config) -> None:
        defaults = {"body": vars(config)}
        SoftwareConfig.objects.update_or_create(project_id=self.project_id, id=config.id, defaults=defaults)

    def delete_config(self, config_id: str) -> None:
        SoftwareConfig.objects.filter(project_id=self.project_id, id=config_id).delete()

    def deployment(self, deployment_id: str) -> Deployment | None:
        row = SoftwareDeployment.objects.filter(project_id=self.project_id, id=deployment_id).first()
        return deployment_from(row) if row else None

    def deployments(self, server_id: str) -> list[Deployment]:
        found = SoftwareDeployment.objects.filter(project_id=self.project_id, server_id=server_id)
        return [deployment_from(row) for row in found.order_by("created_at")]

    def save_deployment(self, deployment: Deployment) -> None:
        fields = {"server_id": deployment.server_id, "body": vars(deployment)}
        SoftwareDeployment.objects.update_or_create(
            project_id=self.project_id,
            id=deployment.id,
            defaults={**fields, "updated_at": timezone.now()},
            create_defaults=fields,
        )

    def delete_deployment(self, deployment_id: str) -> None:
        SoftwareDeployment.objects.filter(project_id=self.project_id, id=deployment_id).delete()

    def post(self, box: str, message: Values) -> None:
        Message.objects.create(project_id=self.project_id, box=box, body=dict(message))

    def messages(self, box: str) -> list[Values]:
        messages = Message.objects.filter(project_id=self.project_id, box=box).order_by("id")
        return list(messages.values_list("body", flat=True))

    def empty(self, box: str) -> None:
        rows.execute("DELETE FROM stacks_message WHERE project_id = %s AND box = %s", self.project_id, box)


def config_from(row: SoftwareConfig) -> Config:
    return Config(**{**row.body, "creation_time": _stamp(row.created_at)})


def deployment_from(row: SoftwareDeployment) -> Deployment:
    return Deployment(**{**row.body, "creation_time": _stamp(row.created_at), "updated_time": _stamp(row.updated_at)})


def _stamp(moment: datetime | None) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else ""
