"""Finds the resource types that a project's cloud cannot make."""

from resources.contract import Cloud, Declaration, Failure, ResourceType
from resources.registry import all_types
from stacks.engine.runtime.clouds import cloud_for
from stacks.models import Project


def lacks_of(project: Project) -> dict[str, str]:
    """Returns the missing service or extension, by the name of each type that needs it. {} if the cloud is silent."""
    try:
        cloud = cloud_for(project)
        return {name: lack for name, kind in all_types().items() if (lack := _lack(cloud, kind))}
    except Failure:
        return {}


def _lack(cloud: Cloud, kind: Declaration) -> str:
    if not (isinstance(kind, ResourceType) and kind.service):
        return ""
    if not cloud.supports(kind.service):
        return f"the {kind.service} service"
    if kind.extension and not cloud.supports(kind.service, extension=kind.extension):
        return f"the {kind.service} service's extension {kind.extension}"
    return ""
