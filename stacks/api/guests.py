"""Where guests send signals and poll for metadata. The address is the credential."""

import hashlib
import json
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from stacks.api.doors import MIB, OpenDoor, read_json
from stacks.hot.limits import DEFAULT_LIMITS, weigh
from stacks.hot.problems import Mistake
from stacks.operations import signals
from stacks.operations.errors import BadRequest

LARGEST_SIGNAL = MIB


def read_signal(request: Request) -> Any:
    message = read_json(request, LARGEST_SIGNAL)
    try:
        weigh(message, DEFAULT_LIMITS)
    except Mistake as error:
        raise BadRequest(f"The signal is refused: {error}.") from None
    return message


class Signal(OpenDoor):
    def post(self, request: Request, credential: str) -> Response:
        signals.guest_signal(credential, read_signal(request))
        return Response({})

    put = post


class Metadata(OpenDoor):
    def get(self, request: Request, credential: str) -> Response:
        """Sends no Last-Modified: os-collect-config would skip a change made within the same second."""
        metadata = signals.guest_metadata(credential)
        tag = f'"{hashlib.sha256(json.dumps(metadata).encode()).hexdigest()}"'
        if request.headers.get("If-None-Match") == tag:
            return Response(status=304, headers={"ETag": tag})
        return Response(metadata, headers={"ETag": tag})
