"""The API's addresses."""

from django.urls import URLPattern, include, re_path

from stacks.api import guests, identity, reference, versions
from stacks.api.calls import Endpoint
from stacks.api.entry_points import ProjectView
from stacks.api.heat import routes as heat
from stacks.api.own import routes as own


def _route(pattern: str, endpoints: dict[str, Endpoint]) -> URLPattern:
    expression = pattern.replace("{", "(?P<").replace("}", r">[^/\x00]+)")
    return re_path(f"^{expression}/?$", ProjectView.as_view(endpoints=endpoints))


project_patterns = [
    _route(rf"stacks/{{wanted}}(?P<rest>/(?:{heat.SUBPATHS}))", heat.LOOKUP),
    _route(r"stacks/(?P<wanted>arn:[^/\x00]+/[^/\x00]+/[^/\x00]+)(?P<rest>/[^\x00]+?)?", heat.LOOKUP),
    *(_route(pattern, endpoints) for pattern, endpoints in (heat.ROUTES | own.ROUTES).items()),
    _route("stacks/{wanted}", heat.LOOKUP),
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
    re_path(r"^api/?$", reference.page, name="api-reference"),
    re_path(r"^api/openapi\.json$", reference.Schema.as_view(), name="api-schema"),
    re_path(r"^guest/signal/(?P<credential>[\w.-]+)$", guests.Signal.as_view()),
    re_path(r"^guest/metadata/(?P<credential>[\w.-]+)$", guests.Metadata.as_view()),
]
