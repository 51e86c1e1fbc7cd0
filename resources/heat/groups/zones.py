"""Spreads a pool's instances over availability zones."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from resources.contract import Expansion, Group, Member
from resources.values import UNKNOWN, has_unknown

# Fn::GetAZs gives [nova] on any cloud, and that is Nova's name for the hosts that are in no zone.
ANYWHERE: tuple[list[str], ...] = ([], ["nova"])


def in_zone(instance: Member, zone: Any) -> Member:
    return replace(instance, properties={**instance.properties, "AvailabilityZone": zone})


def spread(batch: Expansion, group: Group, zones: Any) -> Expansion:
    """An instance stays in its zone while that is listed. Any other goes to the zone with the fewest."""
    if has_unknown(zones):
        return _placed(batch, lambda name: UNKNOWN)
    names, earlier = [name for name, _ in batch.state["members"]], group.state.get("zones", {})
    placed = {name: earlier[name] for name in names if earlier.get(name) in zones}
    load = Counter(placed.values())
    for name in names:
        if name not in placed:
            placed[name] = min(zones, key=load.__getitem__)
            load[placed[name]] += 1
    return replace(_placed(batch, placed.__getitem__), state={**batch.state, "zones": placed})


def _placed(batch: Expansion, zone_of: Callable[[str], Any]) -> Expansion:
    first, *later = (
        {name: in_zone(member, zone_of(name)) for name, member in members.items()}
        for members in (batch.members, *batch.later)
    )
    return replace(batch, members=first, later=later)
