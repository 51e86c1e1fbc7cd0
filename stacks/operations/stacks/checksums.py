"""The checksum that ties a create or an update to the plan that somebody saw."""

import hashlib
import json
import posixpath

from django.utils.crypto import salted_hmac

from stacks.hot import Source
from stacks.models import Stack
from stacks.plan.preview import Preview


def checksum_of(stack: Stack, source: Source, preview: Preview) -> str:
    """Return a digest of the stack's revision, of all that is asked for, and of what that would do.

    It is keyed, because it is posted in pull requests and would otherwise let a reader guess hidden parameters.
    """
    parts = [stack.project_id, stack.name, stack.revision_id, source_digest(source), steps_digest(preview)]
    return salted_hmac("plan-checksum", json.dumps(parts), algorithm="sha256").hexdigest()


def steps_digest(preview: Preview) -> str:
    """Return a digest of the steps, and of the values that they overwrite."""
    overwritten = {step.path: [change.old for change in step.changes] for step in preview.changes if step.changes}
    return _digest([preview.checksum, overwritten])


def source_digest(source: Source) -> str:
    """Return a digest of a source. It is the same wherever the template's folder is checked out."""
    folder = f"{posixpath.dirname(source.name)}/"
    files = {name.removeprefix(folder): text for name, text in source.files.items()}
    environments = [name.removeprefix(folder) for name in source.environment_files]
    return _digest([source.template, files, source.environment, environments, source.parameters])


def _digest(value: object) -> str:
    as_json = json.loads(json.dumps(value, default=str))  # so that every key is text, and can be sorted
    return hashlib.sha256(json.dumps(as_json, sort_keys=True).encode()).hexdigest()
