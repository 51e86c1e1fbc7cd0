"""Whether a project or a stack heals by itself, and the log of what healing did and did not do."""

from django.db import models
from django.db.models import Q

from stacks.models.accounts.project import Project
from stacks.models.operation import Operation
from stacks.models.stack import Stack


class Disks(models.TextChoices):
    """Whose local disk healing may delete, when it replaces a server that is broken."""

    NONE = "none", "None: a broken server with a local disk waits for a person"
    GROUPS = "groups", "Those of a group's members"
    ALL = "all", "Those of any server"


class HealPolicy(models.Model):
    """A project's policy or, with `stack`, one that takes its place for that stack."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="heal_policies")
    stack = models.OneToOneField(Stack, models.CASCADE, null=True, related_name="+")
    enabled = models.BooleanField(default=False)
    stopped = models.BooleanField(default=False)  # a stopped server counts as broken
    disks = models.CharField(max_length=8, choices=Disks, default=Disks.GROUPS)
    most_at_once = models.PositiveIntegerField(default=3)  # failed resources in one stack
    most_per_hour = models.PositiveIntegerField(default=5)  # replacements in one stack
    most_stacks = models.PositiveIntegerField(default=5)  # failing at once; only the project's own value counts
    approver = models.CharField(max_length=255, blank=True)  # who let these very settings heal under an approval rule

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project"], condition=Q(stack=None), name="one_heal_policy")]


def heal_policy(project_id: str, stack_id: str | None = None) -> HealPolicy:
    """Return the policy in force: the stack's own, or else the project's, or else an unsaved one that heals nothing."""
    found = HealPolicy.objects.filter(Q(stack=None) | Q(stack=stack_id), project=project_id)
    return max(found, key=lambda policy: policy.stack_id is not None, default=HealPolicy(project_id=project_id))


class HealResult(models.TextChoices):
    STARTED = "started"  # its operation says how it went
    LEFT = "left"  # to a person, as healing may not do it
    STOPPED = "stopped"  # at a limit, or as the cloud cannot be seen


class HealEntry(models.Model):
    """What healing made of one check's findings."""

    stack = models.ForeignKey(Stack, models.CASCADE, related_name="heal_entries")
    result = models.CharField(max_length=8, choices=HealResult)
    summary = models.TextField()
    operation = models.ForeignKey(Operation, models.CASCADE, null=True, related_name="+")  # the heal that it started
    replacing = models.PositiveIntegerField(default=0)  # how many failures count against the hourly limit
    standing = models.CharField(max_length=64, blank=True)  # while it holds, a digest that keeps it from being retold
    created_at = models.DateTimeField(auto_now_add=True)
