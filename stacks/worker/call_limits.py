"""Bounds the calls that one worker has in flight, so that no project crowds out another or floods a service."""

from collections import Counter
from typing import NamedTuple

from django.conf import settings

ASSURED_CALLS = 4  # that a project may have at a service, however many others have there
LOCAL_CALLS = 8  # of the types that use no cloud service; each may hold a database connection


class Endpoint(NamedTuple):
    """One project's way to one service."""

    project_id: str = ""
    cloud: str = ""  # the same for all projects of one region of one cloud
    service: str = ""


class CallLimits:
    def __init__(self) -> None:
        self._in_flight: Counter[object] = Counter()
        self._freed = False

    def admits(self, endpoint: Endpoint) -> bool:
        project, service, both = (self._in_flight[key] for key in _keys(endpoint))
        if not endpoint.service:
            return service < LOCAL_CALLS or not both
        room_at_service = service < settings.ANNEAL_SERVICE_CALLS or both < ASSURED_CALLS
        return bool(room_at_service and project < settings.ANNEAL_PROJECT_CALLS)

    def begin(self, endpoint: Endpoint) -> bool:
        if admitted := self.admits(endpoint):
            self._in_flight.update(_keys(endpoint))
        return admitted

    def end(self, endpoint: Endpoint) -> None:
        self._in_flight.subtract(_keys(endpoint))
        self._freed = True

    def take_freed(self) -> bool:
        """True if a call has ended since this was last asked."""
        freed, self._freed = self._freed, False
        return freed

    def of_project(self, endpoint: Endpoint | None) -> int:
        return self._in_flight[endpoint and endpoint.project_id]


def _keys(endpoint: Endpoint) -> tuple[object, object, object]:
    return endpoint.project_id, (endpoint.cloud if endpoint.service else "", endpoint.service), endpoint
