"""Runs one history, and tells its story if it fails."""

import contextlib
import random
import traceback
import uuid
from functools import partial
from unittest import mock

from tests.histories import shortcuts
from tests.histories.every_type.history import History
from tests.histories.every_type.plan import plan
from tests.histories.every_type.scenes import SCENES
from tests.histories.every_type.twins import twin_of
from tests.resources.conftest import require


def failure_of(scene, number, make_sandbox, make_real=None, shrink=False, opening=()):
    """Returns the story of a history if it fails. With `shrink`, it lacks the events that make no difference."""
    case, seed = SCENES[scene], f"{scene} {number}"
    twin = partial(twin_of, admin=case.admin, make_sandbox=make_sandbox)
    first, events = plan(case, seed, twin, not make_real, opening)

    def live(events):
        history = History(case, first, (make_real or make_sandbox)(case.admin), twin)
        if make_real:
            _prepare(history.cloud, [first, *(event.design for event in events)], case.needs)
        try:
            with contextlib.nullcontext() if make_real else _seeded(seed):
                history.live(events)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            told = str(error) if isinstance(error, AssertionError) else traceback.format_exc(limit=-5)
            return (place.name, place.lineno), "\n".join([*history.story, f"=> {told}"])
        return None, ""

    where, story = live(events)
    for event in reversed(events[:-1]) if story and shrink else ():
        fewer = [other for other in events if other is not event]
        if (again := live(fewer))[0] == where:
            events, story = fewer, again[1]
    return story and f"--- {scene}, seed {number}\n{story}"


def _prepare(cloud, designs, needs):
    """Skips the history if the real cloud lacks what it needs."""
    declarations = {resource.declaration for design in designs for resource in design.resources.values()}
    used = {f"{each.service}:{each.extension}" for each in declarations if getattr(each, "service", "")}
    used |= {need for design in designs for resource in design.resources.values() for need in resource.needs}
    for need in (*needs, *used):
        require(cloud.client, need)
    cloud.expect({need.partition(":")[0] for need in used})


def _seeded(seed):
    """Decides which calls overtake each other, and the ids, on which the order of some steps hangs."""
    shortcuts.chance.seed(seed)
    ids = random.Random(seed)
    return mock.patch.object(uuid, "uuid4", lambda: uuid.UUID(int=ids.getrandbits(128), version=4))
