"""Things that exist in the cloud and that no stack owns any longer."""

from django.db import models

from stacks.models.accounts.project import Project
from stacks.models.encrypted import EncryptedField
from stacks.models.record import record_from_data
from stacks.plan.record import Record


class Leftover(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="leftovers")
    stack_id = models.CharField(max_length=36)  # not a foreign key, as a leftover outlives its stack
    stack_name = models.CharField(max_length=255)
    path = models.TextField()
    implementation = models.CharField(max_length=255)
    physical_id = models.TextField(db_index=True)
    why = models.TextField()
    status = models.TextField(blank=True)  # the progress or failure of its delete, once one is requested
    body = EncryptedField()  # its last record, which is all that deleting it needs
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def record(self) -> Record:
        return record_from_data(self.body)
