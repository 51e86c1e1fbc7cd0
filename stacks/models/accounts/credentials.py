"""The secrets with which clients sign in to the API. Only their hashes are kept."""

from django.conf import settings
from django.db import models

from stacks.models.accounts.project import Membership, Project
from stacks.models.ids import new_id


class ApiSecret(models.Model):
    id = models.CharField(primary_key=True, max_length=36, default=new_id)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_secrets")
    project = models.ForeignKey(Project, models.CASCADE, related_name="api_secrets")
    # Removing the member deletes the secret. Null only for a superuser who is not a member.
    membership = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="+")
    label = models.CharField(max_length=255, blank=True)
    plan_only = models.BooleanField(default=False)  # it reads as a viewer does, and may preview and store plans
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)  # the last sign-in
