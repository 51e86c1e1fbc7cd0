"""Tells the receivers of a rollout's stacks that it has halted by itself, and so waits for a person."""

from django.db.models import Case, When

from stacks.engine.lifecycle.notices import watch_with_receivers
from stacks.engine.runtime.guests import public_url
from stacks.models import WEBHOOK, Delivery, NoticeEvent, ProjectWatch, Rollout, Stack, TargetState, Watch, rows


def tell_of_halt(rollout: Rollout) -> None:
    """Put one notice in the outbox for each receiver. It goes by way of one of their stacks, a failed one if any."""
    failed_first = Case(When(state=TargetState.FAILED, then=0), default=1)
    live = rollout.targets.filter(stack__deleted_at=None).order_by(failed_first, "id")
    targets = list(live.values_list("stack_id", "stack__project_id"))
    watches = Watch.objects.in_bulk([stack_id for stack_id, _ in targets])
    defaults = ProjectWatch.objects.in_bulk({project_id for _, project_id in targets})
    told: set[str] = set()
    for stack_id, project_id in targets:
        watch = watches.get(stack_id) or Watch()
        watch.defaults = defaults.get(project_id) or ProjectWatch()
        addresses = {name: watch.webhook.webhook_url if name == WEBHOOK else name for name in watch.receivers}
        untold = [name for name, address in addresses.items() if address not in told]
        if untold and (stack := rows.get(Stack, stack_id, lock=True)) and watch_with_receivers(stack):
            Delivery.objects.add(stack, stack.operation, NoticeEvent.ROLLOUT_STOPPED, untold, _summary(rollout, stack))
            told.update(addresses.values())


def _summary(rollout: Rollout, stack: Stack) -> str:
    """It leaves out the change, as a receiver may belong to only one of the rollout's projects."""
    waiting, total = rollout.targets.filter(state=TargetState.WAITING).count(), rollout.targets.count()
    return (
        f"Rollout {rollout.id} has {rollout.state}. {rollout.note} It has not started {waiting} of its {total} stacks. "
        f"{public_url()}/projects/{stack.project_id}/rollouts/{rollout.id}/"
    )
