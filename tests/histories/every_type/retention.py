"""Follows the things that have `deletion_policy: Retain`, and plays the admin who deletes them afterwards."""

from resources.contract import Health
from stacks.engine.state.declarations import lives_outside
from stacks.operations import leftovers
from tests.histories.every_type.oracle import UNDER_RETAINED, harmed_by


class Retention:
    """A retained thing that leaves the stack is still in the cloud, and is listed as a leftover."""

    def __init__(self, actor):
        self.actor = actor
        self.paths, self.forfeit = {}, set()  # by physical id
        self.stood_in_the_way = False  # of a delete, as the last preview said

    def shown(self, preview):
        """It may be deleted first, or along with another thing, if the preview says so."""
        self.forfeit |= harmed_by(preview) | {step.physical_id for step in preview.steps if step.irreversible}
        self.stood_in_the_way = any(UNDER_RETAINED in step.because for step in preview.steps)

    def assert_kept(self, records, tampered):
        owned = {record.physical_id for record in records}
        for physical_id in self.paths.keys() - owned:
            if physical_id not in self.forfeit and not tampered:
                listed = self.actor.project.leftovers.filter(physical_id=physical_id).first()
                assert listed, f"{self.paths[physical_id]} was to be retained, and is not a leftover"
                health, _ = leftovers.preview_leftover(self.actor, listed)
                assert health is not Health.MISSING, f"{self.paths[physical_id]} was to be retained, and is gone"
        self.paths = {r.physical_id: r.path for r in records if _is_retained(r)}

    def delete_leftovers(self):
        """Returns True if there were any. Left alone, they would keep names and ranges that the template wants."""
        listed = self.actor.project.leftovers.filter(why__endswith="policy is Retain.")
        for leftover in listed:
            leftovers.remove(leftover.id)
        return bool(listed)


def _is_retained(record):
    return record.deletion_policy == "Retain" and record.made and lives_outside(record)
