"""Recent sign-ins that did not succeed, kept to slow down guessing."""

from django.db import models


class SignInAttempt(models.Model):
    address = models.CharField(max_length=64, db_index=True)
    username = models.CharField(max_length=255)
    at = models.DateTimeField(auto_now_add=True)
