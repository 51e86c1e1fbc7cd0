"""Chooses a history's events, and the valid designs that it goes through, before anything exists."""

import random
from dataclasses import dataclass, replace

from tests.histories.every_type.design import WRAPS, Design
from tests.histories.every_type.edits import SUBJECT, edit
from tests.histories.every_type.events import (
    EVENTS,
    EVENTS_BY_TYPE,
    FAULTS,
    FAULTS_BY_TYPE,
    SETTING_UP,
    update,
    update_and_leave,
    with_zones,
    write_down_the_zone,
)
from tests.histories.every_type.way_out import find_the_way_out


@dataclass(frozen=True)
class Event:
    """It has a seed of its own, so that any other can be left out."""

    happen: object
    design: Design  # where an update would go
    seed: float


def plan(case, seed, twin, faulty, opening=()):
    """Returns the first design, and the events. `twin` tells whether a design is valid. `opening` comes first."""
    chance = random.Random(seed)

    def edited(design, least, most):
        for _ in range(6):
            result = design
            for _ in range(chance.randint(least, most)):
                result = edit(result, case, chance)
            if (result != design or not least) and not twin(result).refusal:
                return result
        return design

    plain = Design().joined(case, SUBJECT)
    assert not (refusal := twin(plain).refusal), f"the case is not a valid template: {refusal}"
    wrapped = replace(plain, wrap=chance.choice([*WRAPS, *["inline"] * 6]))
    first = design = edited(plain if twin(wrapped).refusal else wrapped, 0, 2)
    weights, chosen, events = _weights(first, EVENTS, EVENTS_BY_TYPE), [*opening], []
    weights |= _weights(first, FAULTS, FAULTS_BY_TYPE) if faulty else {}
    for happen in chance.choices(list(weights), list(weights.values()), k=chance.randint(2, 5)):
        chosen += [happen, update] if happen in SETTING_UP and chance.random() < 0.7 else [happen]
    for happen in [*chosen, find_the_way_out]:
        if happen in (update, update_and_leave, find_the_way_out):
            design = edited(design, 1, 3)
        if happen is write_down_the_zone and case.admin:  # later, the stack would hold names that a twin needs
            for earlier in (first, *(event.design for event in events)):
                twin(with_zones(earlier))
        events.append(Event(happen, design, chance.random()))
    return first, events


def _weights(design, common, by_type):
    types = [resource.type_name for resource in design.resources.values()]
    special = (events for prefix, events in by_type.items() if any(name.startswith(prefix) for name in types))
    return common | {event: weight for events in special for event, weight in events.items()}
