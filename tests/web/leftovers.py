from stacks.models import Leftover
from stacks.models.ids import new_id
from stacks.models.record import record_to_data


def leave(project, record):
    """Lists a record's thing as a leftover of a stack that is long gone."""
    thing = {"path": record.path, "implementation": record.implementation, "physical_id": record.physical_id}
    stack = {"stack_id": new_id(), "stack_name": "old"}
    return Leftover.objects.create(project=project, why="Skip by ada", body=record_to_data(record), **thing, **stack)
