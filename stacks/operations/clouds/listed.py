"""Finds the owners of things that a cloud lists, and masks their names where those were made from a secret."""

from collections.abc import Iterable

from django.db.models import Q

from resources.nova.key_pair import HIDDEN
from resources.values import MASK, has_secret, scrub, secrets_in
from stacks.models import Project, StoredRecord


class ListedThings:
    """The project's records for the things with these ids, and the secrets that their names may hold."""

    def __init__(self, project: Project, ids: Iterable[str]) -> None:
        wanted = Q(physical_id__in=filter(None, ids)) | Q(physical_id__startswith=HIDDEN, stack__project=project)
        rows = StoredRecord.objects.filter(wanted).select_related("stack").order_by("-created")
        self.owners = {_id_in_cloud(row): row for row in rows if row.stack.project_id == project.id}
        # Other projects' secrets count too: a cloud lists shared things, and to an admin everybody's.
        self._secrets = secrets_in([[row.record.values, row.stack.parameters] for row in rows])

    def shown_name(self, thing_id: str, name: str) -> str:
        written = self.owners[thing_id].record.values.get("name") if thing_id in self.owners else None
        return MASK if written == name and has_secret(written) else scrub(name, self._secrets)

    def id_is_secret(self, thing_id: str) -> bool:
        """True if the id must not be shown: a key pair's id is its name, which may be secret."""
        return thing_id in self.owners and self.owners[thing_id].physical_id != thing_id


def _id_in_cloud(row: StoredRecord) -> str:
    return str(row.record.values.get("name", "")) if row.physical_id.startswith(HIDDEN) else row.physical_id
