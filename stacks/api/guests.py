"""The routes at which servers send signals and poll for metadata. The URL itself is the credential."""

import hashlib
import json
from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.response import Response

from stacks.api.entry_points import PublicView, read_json
from stacks.operations.stacks import signals


def read_signal(request: Request) -> Any:
    return read_json(request, settings.ANNEAL_MAX_SIGNAL_SIZE)


class Signal(PublicView):
    def post(self, request: Request, credential: str) -> Response:
        signals.guest_signal(credential, read_signal(request))
        return Response({})

    put = post


class Metadata(PublicView):
    def get(self, request: Request, credential: str) -> Response:
        """Returns the metadata with an ETag.

        With Last-Modified, os-collect-config would miss a change within a second.
        """
        metadata = signals.guest_metadata(credential)
        tag = f'"{hashlib.sha256(json.dumps(metadata).encode()).hexdigest()}"'
        if request.headers.get("If-None-Match") == tag:
            return Response(status=304, headers={"ETag": tag})
        return Response(metadata, headers={"ETag": tag})
