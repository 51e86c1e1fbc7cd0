"""The API's addresses."""

from django.urls import URLPattern, include, re_path

from stacks.api import guests, identity, versions
from stacks.api.calls import Endpoint
from stacks.api.doors import ProjectDoor
from stacks.api.heat import (
    actions,
    events,
    installation,
    listing,
    previews,
    resources,
    snapshots,
    software,
    stacks,
    templates,
    types,
)

STACK = "stacks/{stack_name}/{stack_id}"
RESOURCE = f"{STACK}/resources/{{name}}"
_LOOKUP = dict.fromkeys(("GET", "POST", "PUT", "PATCH", "DELETE"), stacks.lookup)
_SUBPATHS = "resources|events|template|actions|environment|files|outputs|snapshots|export|abandon|preview"

HEAT: dict[str, dict[str, Endpoint]] = {
    "stacks": {"GET": listing.index, "POST": stacks.create},
    "stacks/detail": {"GET": listing.details},
    "stacks/preview": {"POST": previews.create},
    STACK: {"GET": stacks.show, "PUT": stacks.update, "PATCH": stacks.patch, "DELETE": stacks.delete},
    f"{STACK}/resources": {"GET": resources.index},
    f"{STACK}/events": {"GET": events.index},
    f"{STACK}/preview": {"PUT": previews.update, "PATCH": previews.patch},
    f"{STACK}/actions": {"POST": actions.act},
    f"{STACK}/outputs": {"GET": stacks.list_outputs},
    f"{STACK}/outputs/{{key}}": {"GET": stacks.show_output},
    f"{STACK}/template": {"GET": templates.template},
    f"{STACK}/environment": {"GET": templates.environment},
    f"{STACK}/files": {"GET": templates.files},
    f"{STACK}/snapshots": {"GET": snapshots.index, "POST": snapshots.create},
    f"{STACK}/snapshots/{{snapshot_id}}": {"GET": snapshots.show, "DELETE": snapshots.delete},
    f"{STACK}/snapshots/{{snapshot_id}}/restore": {"POST": snapshots.restore},
    RESOURCE: {"GET": resources.show, "PATCH": resources.mark},
    f"{RESOURCE}/metadata": {"GET": resources.metadata},
    f"{RESOURCE}/signal": {"POST": resources.signal},
    f"{RESOURCE}/events": {"GET": events.index},
    f"{RESOURCE}/events/{{event_id}}": {"GET": events.show},
    "validate": {"POST": templates.validate},
    "template_versions": {"GET": templates.list_versions},
    "template_versions/{version}/functions": {"GET": templates.list_functions},
    "resource_types": {"GET": types.index},
    "resource_types/{name}": {"GET": types.show},
    "resource_types/{name}/template": {"GET": types.template},
    "software_configs": {"GET": software.list_configs, "POST": software.create_config},
    "software_configs/{config_id}": {"GET": software.show_config, "DELETE": software.delete_config},
    "software_deployments": {"GET": software.list_deployments, "POST": software.create_deployment},
    "software_deployments/metadata/{server_id}": {"GET": software.server_metadata},
    "software_deployments/{deployment_id}": {
        "GET": software.show_deployment,
        "PUT": software.update_deployment,
        "DELETE": software.delete_deployment,
    },
    "build_info": {"GET": installation.build_info},
    "services": {"GET": installation.services},
}


def _route(pattern: str, endpoints: dict[str, Endpoint]) -> URLPattern:
    expression = pattern.replace("{", "(?P<").replace("}", r">[^/\x00]+)")
    return re_path(f"^{expression}/?$", ProjectDoor.as_view(endpoints=endpoints))


project_patterns = [
    _route(rf"stacks/{{name}}(?P<rest>/(?:{_SUBPATHS}))", _LOOKUP),
    _route(r"stacks/(?P<name>arn:[^\x00]+)", _LOOKUP),
    *(_route(pattern, endpoints) for pattern, endpoints in HEAT.items()),
    _route("stacks/{name}", _LOOKUP),
]

urlpatterns = [
    re_path(r"^v1/(?P<project_id>[^/]+)/", include(project_patterns)),
    re_path(r"^v1/?$", versions.Current.as_view()),
    re_path(r"^v1/", versions.Nowhere.as_view()),
    re_path(r"^(?:versions/?$|v\d+(?:\.\d+)?(?:/|$))", versions.Choices.as_view()),
    re_path(r"^identity/?$", identity.Versions.as_view()),
    re_path(r"^identity/v3/?$", identity.Version.as_view()),
    re_path(r"^identity/v3/auth/tokens$", identity.Tokens.as_view()),
    re_path(r"^identity/", versions.Nowhere.as_view()),
    re_path(r"^guest/signal/(?P<credential>[\w.-]+)$", guests.Signal.as_view()),
    re_path(r"^guest/metadata/(?P<credential>[\w.-]+)$", guests.Metadata.as_view()),
]
