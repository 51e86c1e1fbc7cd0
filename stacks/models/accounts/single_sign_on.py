"""The accounts of people who sign in with OpenID Connect, and the answers from Keystone's WebSSO that were used."""

from django.conf import settings
from django.db import models


class OidcAccount(models.Model):
    """Ties a user to an identity at a provider, by its subject and never by name."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="oidc")
    issuer = models.TextField()
    subject = models.CharField(max_length=255)
    # What the person's groups gave at the last sign-in. Only that is taken away when they leave a group.
    projects = models.JSONField(default=list)
    superuser = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_per_identity")]


class UsedToken(models.Model):
    """A token from WebSSO that has begun a session, kept until it expires so that it begins no other."""

    audit_id = models.CharField(primary_key=True, max_length=255)  # Keystone's name for it, which is no secret
    expires = models.FloatField()
