"""Takes stacks over from a running Heat. It only reads from Heat and from the cloud."""

from stacks.operations.importing.heat import HeatStack, heat_stacks
from stacks.operations.importing.importer import import_stack, preview_import
from stacks.operations.importing.plan import Gap, ImportPlan, ImportRequest

__all__ = ["Gap", "HeatStack", "ImportPlan", "ImportRequest", "heat_stacks", "import_stack", "preview_import"]
