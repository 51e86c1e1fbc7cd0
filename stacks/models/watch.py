"""How a stack is watched: how often it is checked, and who hears of a failure or of new drift."""

from django.db import models

from stacks.models.encrypted import EncryptedField
from stacks.models.stack import Stack


class Watch(models.Model):
    stack = models.OneToOneField(Stack, models.CASCADE, primary_key=True, related_name="watch")
    check_minutes = models.PositiveIntegerField(null=True)
    webhook_url = EncryptedField(default=str)  # such an address is often a credential
    webhook_secret = EncryptedField(default=str)
    emails = models.JSONField(default=list)
    known_findings = models.JSONField(default=list)  # digests of the last check's findings, to send only new ones
    last_delivery = models.TextField(blank=True)
