"""Checks an installation for broken invariants, even while it runs. It changes nothing and calls no cloud."""

import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.models import Max

from stacks.models import Blob, Operation, Outcome, Project, Revision, Stack, StoredRecord
from stacks.models.record import record_from_data
from stacks.operations.maintenance.invariants import SHAPING, check_invariants, violations
from stacks.site.keys import KEYS_FILE

LEAST_FREE = 100 << 20
LONGEST_QUEUE_WAIT = 60.0
BATCH = 50  # stacks that are read together
ATTEMPTS = 5  # to read a stack between two of its commits


@dataclass(frozen=True)
class Finding:
    subject: str
    problem: str


def examine() -> Iterator[Finding]:
    yield from (Finding("home", problem) for problem in _of_home())
    yield from (Finding("database", problem) for problem in _of_database())
    yield from (Finding("queue", problem) for problem in _of_queue())
    for project_id, name in Project.objects.order_by("name").values_list("id", "name"):
        try:
            Project.objects.get(id=project_id)
        except ImproperlyConfigured:
            yield Finding(name, "no key opens its cloud's credentials")
    stacks = list(Stack.objects.order_by("project__name", "name").values_list("id", "project__name", "name"))
    for start in range(0, len(stacks), BATCH):
        names = {stack_id: f"{project}/{name}" for stack_id, project, name in stacks[start : start + BATCH]}
        for stack_id in _suspects(list(names)):
            yield from (Finding(names[stack_id], problem) for problem in _of_stack(stack_id))


def _of_home() -> Iterator[str]:
    if (settings.ANNEAL_HOME / KEYS_FILE).stat().st_mode & 0o007:
        yield f"everybody may read {KEYS_FILE}; chmod 600 it"
    if (free := shutil.disk_usage(settings.ANNEAL_HOME).free) < LEAST_FREE:
        yield f"its disk has only {free >> 20} MiB free"


def _of_database() -> Iterator[str]:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA quick_check")
            yield from (line for (line,) in cursor.fetchall() if line != "ok")


def _of_queue() -> Iterator[str]:
    now = time.time()
    neglected = Stack.objects.due(now - LONGEST_QUEUE_WAIT).count()
    if neglected and not Stack.objects.filter(due_at__isnull=False, lease_until__gt=now).exists():
        yield f"no worker is working, and stacks wait for one ({neglected}); run `anneal up` or `anneal work`"


def _suspects(stack_ids: list[str]) -> list[str]:
    """Returns the stacks that may have a problem. It takes a fixed number of queries, as each may cross a network."""
    try:
        suspects = {*_with_violations(stack_ids), *_with_missing_files(stack_ids)}
    except ImproperlyConfigured:
        return stack_ids
    return [stack_id for stack_id in stack_ids if stack_id in suspects]


def _with_violations(stack_ids: list[str]) -> Iterator[str]:
    operations = Operation.objects.filter(stack_id__in=stack_ids)
    running = Counter(operations.filter(outcome=Outcome.RUNNING).values_list("stack_id", flat=True))
    latest = operations.filter(kind__in=SHAPING).values("stack_id").annotate(latest=Max("id")).values("latest")
    last = dict(Operation.objects.filter(id__in=latest).values_list("stack_id", "kind"))
    records = defaultdict(list)
    for stack_id, body in StoredRecord.objects.filter(stack_id__in=stack_ids).values_list("stack_id", "body"):
        records[stack_id].append(record_from_data(body))
    for stack in Stack.objects.filter(id__in=stack_ids):
        if violations(stack, records[stack.id], running[stack.id], last.get(stack.id)):
            yield stack.id


def _with_missing_files(stack_ids: list[str]) -> Iterator[str]:
    """Yields the stacks with a revision that lacks a file. It reads whole rows, so an undecryptable one raises."""
    users = defaultdict(set)
    for revision in Revision.objects.filter(stack_id__in=stack_ids):
        for digest in (revision.template, *revision.files.values()):
            users[digest].add(revision.stack_id)
    for missing in users.keys() - Blob.objects.in_bulk(users).keys():
        yield from users[missing]


def _of_stack(stack_id: str) -> list[str]:
    """Returns one stack's problems.

    The check takes several queries, so it is repeated if the stack changed meanwhile.
    """
    row = Stack.objects.filter(id=stack_id)
    for _ in range(ATTEMPTS):
        try:
            if (stack := row.first()) is None:
                return []
            problems = [*check_invariants(stack), *_of_revisions(stack)]
        except ImproperlyConfigured:
            return ["it holds data that no key opens"]
        if not problems or row.filter(version=stack.version, due_at=stack.due_at).exists():
            return problems
    return []


def _of_revisions(stack: Stack) -> Iterator[str]:
    for revision in stack.revisions.order_by("number"):
        try:
            revision.source()
        except KeyError:
            yield f"a file of revision {revision.number} is missing"
