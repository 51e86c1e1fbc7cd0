"""What a project's cloud has of one kind, such as its images, for a person to choose from."""

import threading
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

from django.core.cache import cache

from resources.cloud.lookup import KINDS
from resources.contract import Cloud, Failure, Match
from stacks.engine.runtime.clouds import cloud_for, viewpoint
from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.clouds.listed import ListedThings
from stacks.operations.errors import Absent

MOST_CHOICES = 1000
LONGEST_WAIT = 1.0  # seconds for which a request waits for the cloud
LONGEST_LISTING = 300  # seconds after which a listing that has not ended is begun again


class Listing(StrEnum):
    READY = "ready"
    WAITING = "waiting"  # ask again in a moment
    FAILED = "failed"


SECONDS_KEPT = {Listing.READY: 20, Listing.FAILED: 5}


@dataclass(frozen=True)
class Choices:
    state: Listing
    names: list[str] = field(default_factory=list)  # or ids, where a name is secret or does not tell two things apart


def choices_of(actor: Actor, kind: str) -> Choices:
    """Return the things of one kind, or that the cloud has not answered yet.

    The cloud is asked on a thread of its own, once for all who ask, so that a slow one holds up no request.
    """
    actor.require(Role.OPERATOR)
    if kind not in KINDS:
        raise Absent("Things of that kind cannot be listed.")
    cloud, key = cloud_for(actor.project), f"choices:{viewpoint(actor.project)}:{kind}"
    if cache.add(key, (Listing.WAITING, []), LONGEST_LISTING):
        asking = threading.Thread(target=_list, args=(cloud, kind, key), daemon=True)
        asking.start()
        asking.join(LONGEST_WAIT)
    state, found = cache.get(key, (Listing.WAITING, []))
    listed = ListedThings(actor.project, [match.id for match in found])
    counts = Counter(match.name for match in found if listed.shown_name(match.id, match.name) == match.name)
    names = (m.name if m.name and counts[m.name] == 1 else m.id for m in found if not listed.id_is_secret(m.id))
    return Choices(state, sorted(names, key=str.casefold)[:MOST_CHOICES])


def _list(cloud: Cloud, kind: str, key: str) -> None:
    found: list[Match]
    try:
        state, found = Listing.READY, list(cloud.lookup(kind))
    except Failure:
        state, found = Listing.FAILED, []
    cache.set(key, (state, found), SECONDS_KEPT[state])
