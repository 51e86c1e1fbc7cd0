"""Takes stacks over from a running Heat. It only reads from Heat and from the cloud."""

from stacks.operations.importing.heat import Listed, heat_stacks
from stacks.operations.importing.importer import import_stack, preview_import
from stacks.operations.importing.plan import Gap, ImportPlan, Wish

__all__ = ["Gap", "ImportPlan", "Listed", "Wish", "heat_stacks", "import_stack", "preview_import"]
