"""Asks a running Anneal for a plan, through its API."""

from typing import Any
from urllib.parse import quote

from django.core.management import CommandError

from resources.cloud.connection_errors import why_cloud_unanswered
from stacks.hot import Invalid, Problem, Source

PATIENCE = 300  # seconds


def remote_plan(cloud: str, name: str, source: Source, *, converge: bool) -> dict[str, Any]:
    body = {
        "template": source.template,
        "template_name": source.name,
        "files": source.files,
        "environment_files": source.environment_files,
        "parameters": source.parameters,
    }
    heat = _Heat(cloud)
    found = heat.ask("GET", f"/stacks?name={quote(name)}").get("stacks", [])
    if stack := next((stack for stack in found if stack["stack_name"] == name), None):
        answer = heat.ask("PUT", f"/stacks/{name}/{stack['id']}/preview", {**body, "converge": converge})
    else:
        answer = heat.ask("POST", "/stacks/preview", {**body, "stack_name": name})
    if "plan" not in answer:
        raise CommandError(f"The orchestration service of cloud {cloud} is not Anneal.")
    return dict(answer["plan"])


class _Heat:
    def __init__(self, cloud: str) -> None:
        # Here, because importing them takes longer than most commands do.
        from keystoneauth1.exceptions import ClientException
        from openstack.config import get_cloud_region
        from openstack.exceptions import SDKException

        self._cloud, self._errors = cloud, (ClientException, SDKException, ValueError)
        try:
            self._region = get_cloud_region(cloud=cloud, api_timeout=PATIENCE)
        except self._errors as error:
            raise CommandError(f"Cannot use cloud {cloud}: {error}") from None

    def ask(self, method: str, path: str, body: Any = None) -> dict[str, Any]:
        region = self._region
        where = {
            "service_type": "orchestration",
            "interface": region.get_interface(),
            "region_name": region.region_name,
        }
        try:
            reply = region.get_session().request(path, method, json=body, endpoint_filter=where, raise_exc=False)
            answer = dict(reply.json())
        except self._errors as error:
            raise CommandError(f"Cannot use cloud {self._cloud}: {why_cloud_unanswered(error)}") from None
        refusal = answer.get("error", {})
        if refusal.get("problems"):
            raise Invalid(Problem(**problem) for problem in refusal["problems"])
        if not reply.ok:
            raise CommandError(refusal.get("message") or f"Cloud {self._cloud} answered {reply.status_code}.")
        return answer
