"""A snapshot: a stack's revision, and the data that each of its resources needs to be restored."""

from django.db import models

from stacks.models.encrypted import EncryptedField
from stacks.models.ids import new_id
from stacks.models.revision import Revision
from stacks.models.stack import Stack


class Snapshot(models.Model):
    id = models.CharField(primary_key=True, max_length=36, default=new_id)
    stack = models.ForeignKey(Stack, models.CASCADE, related_name="snapshots")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255, blank=True)
    status = models.CharField(max_length=16, default="IN_PROGRESS")
    reason = models.TextField(blank=True)
    parts = EncryptedField(default=dict)  # path -> {"implementation", "data"}
    created_at = models.DateTimeField(auto_now_add=True)
