"""What a person has typed in the editor and not yet applied."""

from django.conf import settings
from django.db import models
from django.db.models import Q

from stacks.models.accounts.project import Project
from stacks.models.encrypted import EncryptedField
from stacks.models.stack import Stack


class SavedDraft(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    stack = models.ForeignKey(Stack, models.CASCADE, null=True, related_name="+")  # none for a new stack
    contents = EncryptedField()  # with the revision that it began from
    window = models.CharField(max_length=36)  # the editor page that saved it last
    edits = models.PositiveIntegerField()  # how many that page had counted by then
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "stack"], name="one_draft_per_stack"),
            models.UniqueConstraint(fields=["user", "project"], condition=Q(stack=None), name="one_new_draft"),
        ]

    @property
    def stamp(self) -> str:
        """Differs for each saved state of the draft."""
        return f"{self.window}.{self.edits}"
