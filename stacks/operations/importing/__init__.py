"""Takes stacks over from a running Heat. It only reads from Heat and from the cloud."""

from stacks.operations.importing.heat import Listed, heat_stacks
from stacks.operations.importing.plan import Gap, ImportPlan, Wish
from stacks.operations.importing.taking import import_stack, preview_import

__all__ = ["Gap", "ImportPlan", "Listed", "Wish", "heat_stacks", "import_stack", "preview_import"]
