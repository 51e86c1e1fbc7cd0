"""Spreads a pool's instances over availability zones."""

from collections import Counter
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
        return replace(batch, members={name: in_zone(member, UNKNOWN) for name, member in batch.members.items()})
    names, earlier = [name for name, _ in batch.state["members"]], group.state.get("zones", {})
    placed = {name: earlier[name] for name in names if earlier.get(name) in zones}
    load = Counter(placed.values())
    for name in names:
        if name not in placed:
            placed[name] = min(zones, key=load.__getitem__)
            load[placed[name]] += 1
    members = {name: in_zone(member, placed[name]) for name, member in batch.members.items()}
    return replace(batch, members=members, state={**batch.state, "zones": placed})
