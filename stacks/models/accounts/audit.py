"""The audit log of changes to projects and users. Changes to a stack are logged as its operations."""

from django.db import models

from stacks.models.accounts.project import Project


class AuditEntry(models.Model):
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="audit_entries")
    actor = models.CharField(max_length=255)
    action = models.CharField(max_length=64)
    subject = models.TextField()
    reason = models.TextField(blank=True)
    before = models.JSONField(null=True)  # never a secret
    after = models.JSONField(null=True)
    outcome = models.CharField(max_length=16, blank=True)  # an `Outcome`, for what a worker carries out later
    summary = models.TextField(blank=True)  # why that did not succeed
    created_at = models.DateTimeField(auto_now_add=True)
