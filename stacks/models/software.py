"""The tables behind the store that resource types use. Reach them through the engine's `ProjectStore`."""

from django.db import models

from stacks.models.accounts.project import Project
from stacks.models.encrypted import EncryptedField


class SoftwareConfig(models.Model):
    id = models.CharField(primary_key=True, max_length=36)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    body = EncryptedField()
    created_at = models.DateTimeField(auto_now_add=True)


class SoftwareDeployment(models.Model):
    id = models.CharField(primary_key=True, max_length=36)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    server_id = models.TextField(db_index=True)
    body = EncryptedField()
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(null=True)


class Message(models.Model):
    """The durable inbox: signals, cleared hooks and scaling requests."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    box = models.TextField(db_index=True)
    body = EncryptedField()
