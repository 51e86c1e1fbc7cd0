"""How a command calls Anneal's API: over HTTP with only a clouds.yaml, or in this process on ANNEAL_HOME.

A command that calls `add_place` and `api_from` is written once, against the API, and works in both places.
"""

import json
import os
from abc import ABC, abstractmethod
from argparse import ArgumentParser
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.core.management import CommandError
from django.test import RequestFactory
from django.urls import resolve

from resources.cloud.connection_errors import why_cloud_unanswered
from stacks.api.calls import segment
from stacks.api.entry_points import ProjectView, Token
from stacks.api.own.audit import JSON_LINES
from stacks.api.tokens import Grant
from stacks.hot import Invalid, Problem
from stacks.management.acting import DEFAULT_PROJECT, local_actor
from stacks.operations.accounts.credentials import Principal
from stacks.site.keys import KEYS_FILE

Data = dict[str, Any]

PATIENCE = 300  # seconds


class Refused(CommandError):
    """The API answered with an error. `kind` is its name for it, such as StackExists."""

    def __init__(self, message: str, status: int, kind: str) -> None:
        super().__init__(message)
        self.status, self.kind = status, kind


class Unanswered(CommandError):
    """The API could not be reached, or what answered was not the API. The request may have been carried out."""


class Api(ABC):
    """One project's API. Paths are those below the project's endpoint, such as `/leftovers`."""

    flags: tuple[str, ...] = ()  # what a command that is printed for the user needs, to reach the same place

    def get(self, path: str, **query: Any) -> Data:
        given = {name: value for name, value in query.items() if value is not None}
        return self.ask("GET", f"{path}?{urlencode(given, doseq=True)}" if given else path)

    def post(self, path: str, body: Data | None = None) -> Data:
        return self.ask("POST", path, body)

    def ask(self, method: str, path: str, body: Data | None = None) -> Data:
        """Returns the answer's JSON, or {} if it has none. Raises `Invalid` for a bad template, else `Refused`."""
        status, answer = self._send(method, path, body)
        error = answer.get("error")
        error = error if isinstance(error, dict) else {}
        if error.get("problems"):
            raise Invalid(Problem(**problem) for problem in error["problems"])
        if status >= 300:
            raise Refused(error.get("message") or f"The API answered {status}.", status, error.get("type", ""))
        return answer

    def find_stack(self, name: str) -> str | None:
        """Returns the path of the stack that has this name, or None."""
        found = (stack for stack in self.get("/stacks", name=name).get("stacks", ()) if stack["stack_name"] == name)
        return next((f"/stacks/{segment(name)}/{stack['id']}" for stack in found), None)

    def stack(self, name: str) -> str:
        """Returns the path of a stack that must exist."""
        if path := self.find_stack(name):
            return path
        raise CommandError(f"{self} has no stack {name}.")

    @abstractmethod
    def _send(self, method: str, path: str, body: Data | None) -> tuple[int, Data]: ...


class CloudApi(Api):
    """The Anneal that clouds.yaml has under a name. The caller has the rights of that credential."""

    def __init__(self, cloud: str) -> None:
        # Here, because importing them takes longer than most commands do.
        from keystoneauth1.exceptions import ClientException
        from openstack.config import get_cloud_region
        from openstack.exceptions import SDKException

        self._cloud, self._errors, self.flags = cloud, (ClientException, SDKException, ValueError), ("--cloud", cloud)
        try:
            self._region = get_cloud_region(cloud=cloud, api_timeout=PATIENCE)
        except self._errors as error:
            raise CommandError(f"Cannot use cloud {cloud}: {error}") from None

    def __str__(self) -> str:
        return f"Cloud {self._cloud}"

    def _send(self, method: str, path: str, body: Data | None) -> tuple[int, Data]:
        region = self._region
        where = {
            "service_type": "orchestration",
            "interface": region.get_interface(),
            "region_name": region.region_name,
        }
        try:
            reply = region.get_session().request(path, method, json=body, endpoint_filter=where, raise_exc=False)
        except self._errors as error:
            raise Unanswered(f"Cannot use cloud {self._cloud}: {why_cloud_unanswered(error)}") from None
        try:
            return reply.status_code, _decoded(reply.content, reply.headers.get("Content-Type"))
        except (ValueError, TypeError):
            raise Unanswered(f"{self} answered {reply.status_code}, but not as Anneal's API does.") from None


class HomeApi(Api):
    """The API's own views, called in this process as an admin of a project in ANNEAL_HOME."""

    def __init__(self, project: str) -> None:
        self._actor = local_actor(project)
        self.flags = () if project == DEFAULT_PROJECT else ("--project", project)

    def __str__(self) -> str:
        return f"Project {self._actor.project}"

    def _send(self, method: str, path: str, body: Data | None) -> tuple[int, Data]:
        grant = Grant(Principal(self._actor, user_id="", superuser=True), expires=0)

        class Trusted(Token):
            def authenticate(self, request: Any) -> tuple[None, Grant]:
                return None, grant

        url, content = f"/v1/{self._actor.project.id}{path}", "" if body is None else json.dumps(body)
        request = RequestFactory(SERVER_NAME="localhost").generic(method, url, content, "application/json")
        route: Any = resolve(request.path_info)
        if "endpoints" not in route.func.initkwargs:
            return 404, {}
        view: Any = ProjectView.as_view(**route.func.initkwargs, authentication_classes=(Trusted,))
        response = view(request, **route.kwargs)
        answer = b"".join(response) if response.streaming else response.render().content
        return response.status_code, _decoded(answer, response.get("Content-Type"))


def _decoded(content: bytes, media_type: str | None) -> Data:
    """Returns an answer's JSON. JSON lines come as a list under `lines`."""
    if media_type == JSON_LINES:
        return {"lines": list(map(json.loads, content.splitlines()))}
    return dict(json.loads(content or "{}"))


def add_place(parser: ArgumentParser) -> None:
    """Adds the options that say which Anneal a command is for."""
    parser.set_defaults(may_be_remote=True)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--cloud", help="ask the Anneal that clouds.yaml has under this name (default: OS_CLOUD)")
    where.add_argument("--project", help=f"use this project in ANNEAL_HOME (default with no cloud: {DEFAULT_PROJECT})")


def api_from(options: Data, *, home_first: bool = False) -> Api:
    """Returns the API that the options of `add_place` name. With `home_first`, OS_CLOUD counts only without a home."""
    at_home = options["project"] or (home_first and (settings.ANNEAL_HOME / KEYS_FILE).exists())
    if cloud := options["cloud"] or (not at_home and os.environ.get("OS_CLOUD")):
        return CloudApi(cloud)
    return HomeApi(options["project"] or DEFAULT_PROJECT)
