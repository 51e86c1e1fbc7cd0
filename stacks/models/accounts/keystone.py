"""The accounts and delegated credentials of users who sign in through Keystone."""

from django.conf import settings
from django.db import models

from stacks.models.accounts.project import Project
from stacks.models.encrypted import EncryptedField


class KeystoneAccount(models.Model):
    """Ties a user of the dashboard to a Keystone user, by id and never by name."""

    id = models.CharField(primary_key=True, max_length=64)
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="keystone")


class Delegation(models.Model):
    """Lets workers act in a project as one Keystone user, with one set of roles."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="delegations")
    rights = models.CharField(max_length=64)  # a digest of the user and the roles
    lasting = models.BooleanField()  # a trust or an application credential; else the user's latest token
    owner = models.CharField(max_length=255)  # the user's name, for display only
    auth = EncryptedField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "rights", "lasting"], name="one_delegation")]
