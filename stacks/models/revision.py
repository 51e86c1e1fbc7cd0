"""Revisions: the template, files and inputs of each request. They are immutable, and each file is stored once."""

import hashlib
import json
from typing import Any

from django.db import models

from stacks.hot import Source
from stacks.models import rows
from stacks.models.encrypted import EncryptedField, encrypt
from stacks.models.stack import Stack

OPTIONS = ("tags", "timeout_minutes")  # the fields of a stack that come with a revision


class Blob(models.Model):
    digest = models.CharField(primary_key=True, max_length=64)
    text = EncryptedField()


class RevisionQuerySet(models.QuerySet["Revision"]):
    def keep(self, stack: Stack, source: Source, author: str) -> "Revision":
        """Stores a source as the stack's next revision, with its tags and timeout, unless its latest says the same."""
        template, files = _digest(source.template), {name: _digest(text) for name, text in source.files.items()}
        inputs = {
            "name": source.name,
            "environment": source.environment,
            "environment_files": list(source.environment_files),
            "parameters": source.parameters,
        }
        latest = self.filter(stack=stack).order_by("-number").first()
        fields = {"template": template, "files": files, "options": {name: getattr(stack, name) for name in OPTIONS}}
        same = latest and all(getattr(latest, name) == value for name, value in fields.items())
        if latest and same and json.dumps(latest.inputs) == json.dumps(inputs):
            return latest
        texts = {template: source.template} | {files[name]: text for name, text in source.files.items()}
        rows.insert_many(Blob, ("digest", "text"), [(d, encrypt(text)) for d, text in texts.items()], "DO NOTHING")
        number = latest.number + 1 if latest else 1
        return self.create(stack=stack, number=number, author=author, inputs=inputs, **fields)


class Revision(models.Model):
    stack = models.ForeignKey(Stack, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(auto_now_add=True)
    template = models.CharField(max_length=64)  # a blob's digest
    files = models.JSONField(default=dict)  # name -> digest
    inputs = EncryptedField()
    options = models.JSONField(default=dict)  # the stack's `OPTIONS`; empty in an old revision, which did not keep them

    objects = RevisionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stack", "number"], name="one_revision_per_number")]

    def source(self) -> Source:
        """Returns the source as it was submitted, hidden parameters included."""
        texts = dict(
            Blob.objects.filter(digest__in={self.template, *self.files.values()}).values_list("digest", "text")
        )
        inputs: dict[str, Any] = {**self.inputs, "environment_files": tuple(self.inputs["environment_files"])}
        files = {name: texts[digest] for name, digest in self.files.items()}
        return Source(template=texts[self.template], files=files, **inputs)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
