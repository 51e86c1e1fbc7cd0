"""Heat's addresses, below a project's endpoint."""

from stacks.api.calls import Routes
from stacks.api.heat import (
    actions,
    events,
    handover,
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
LOOKUP = dict.fromkeys(("GET", "POST", "PUT", "PATCH", "DELETE"), stacks.lookup)
SUBPATHS = "resources|events|template|actions|environment|files|outputs|snapshots|export|abandon|preview"
SUBPATHS += "|approval|revisions|operations|diagnosis|drift|repairs|protection|watch"

ROUTES: Routes = {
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
    f"{STACK}/export": {"GET": handover.export},
    f"{STACK}/abandon": {"DELETE": handover.abandon},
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
