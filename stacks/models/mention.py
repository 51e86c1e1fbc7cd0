"""The index by which a stack finds the records of other stacks that use a thing."""

import hashlib
from collections.abc import Collection, Mapping

from django.db import models

from stacks.models import rows
from stacks.models.record import StoredRecord


def digest(key: str) -> str:
    """Return what is stored for a key, which may have come from a hidden parameter."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


class MentionQuerySet(models.QuerySet["Mention"]):
    def store(self, keys: Mapping[str, Collection[str]]) -> None:
        """Replace the mentions of some records, given by their ids."""
        rows.delete_many(Mention, "record_id", list(keys))
        rows.insert_many(Mention, ("record_id", "key"), [(id_, digest(key)) for id_ in keys for key in keys[id_]])


class Mention(models.Model):
    record = models.ForeignKey(StoredRecord, models.CASCADE, db_constraint=False, related_name="mentions")
    key = models.CharField(max_length=64, db_index=True)  # the digest of one of `plan.relations.shared_keys`

    objects = MentionQuerySet.as_manager()
