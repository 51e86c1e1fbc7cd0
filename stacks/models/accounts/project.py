"""Projects and their members."""

from typing import Any

from django.conf import settings
from django.db import models

from stacks.models.encrypted import EncryptedField
from stacks.models.ids import new_project_id


class Role(models.IntegerChoices):
    """Each role includes those before it."""

    VIEWER = 1
    OPERATOR = 2
    ADMIN = 3


class Project(models.Model):
    """Owns stacks, and the credentials for one cloud tenant."""

    id = models.CharField(primary_key=True, max_length=64, default=new_project_id)
    name = models.CharField(max_length=255, unique=True)
    cloud: Any = EncryptedField(null=True, blank=True)  # one clouds.yaml entry; none means the sandbox
    cloud_tenant = models.CharField(max_length=64, blank=True)  # the tenant to which `cloud` signs in
    sandbox_admin = models.BooleanField(default=False)  # has the admin role in the sandbox
    in_keystone = models.BooleanField(default=False)  # its id, name and members are a Keystone project's
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def on_sandbox(self) -> bool:
        return self.cloud is None

    @property
    def tenant(self) -> str:
        return self.id if self.on_sandbox else self.cloud_tenant


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]
