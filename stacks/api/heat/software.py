"""Software configs and deployments."""

from typing import Any

from resources.contract import Deployment
from resources.heat.software import config_view
from resources.schema import ListOf, Property
from resources.values import masked
from stacks.api.calls import Call, endpoint
from stacks.api.fields import Confidential, Words, flag
from stacks.api.paging import PAGING, ordered
from stacks.engine.state.store import config_from
from stacks.models import Role, SoftwareConfig
from stacks.operations.stacks import software

CONFIG = {
    "name": Words(doc="The config's name.", default="", max_length=255),
    "group": Words(doc="Which of the agent's hooks applies it.", max_length=255),
    "config": Property(doc="The script or manifest."),
    "inputs": ListOf(doc="The inputs that it takes."),
    "outputs": ListOf(doc="The outputs that it gives."),
    "options": Confidential(doc="Options for the hook."),
}
PROGRESS = {
    "config_id": Words(doc="The config to deploy."),
    "input_values": Confidential(doc="Values of the config's inputs."),
    "action": Words(doc="The action that it is for.", max_length=255),
    "status": Words(doc="IN_PROGRESS, COMPLETE or FAILED.", max_length=255),
    "status_reason": Words(doc="Why it has that status."),
}
DEPLOYMENT = {
    **PROGRESS,
    "config_id": Words(doc="The config to deploy.", required=True),
    "server_id": Words(doc="The server that gets it.", required=True, max_length=255),
}


@endpoint(Role.VIEWER, query={**PAGING, "global_tenant": flag("List every project's configs.")})
def list_configs(call: Call) -> Any:
    """Lists software configs."""
    rows = SoftwareConfig.objects.filter(**call.listed_projects())
    last = rows.filter(id=call.query["marker"]) if "marker" in call.query else None
    listed = []
    for row in ordered(rows, ("created_at", "id"), "desc", last)[: call.query.get("limit")]:
        config = config_from(row)
        shown = {"id": config.id, "name": config.name, "group": config.group, "creation_time": config.creation_time}
        listed.append(masked(shown) | ({"project": row.project_id} if call.principal.sees_other_projects else {}))
    return {"software_configs": listed}


@endpoint(Role.OPERATOR, body=CONFIG)
def create_config(call: Call) -> Any:
    """Creates a software config."""
    return {"software_config": config_view(software.create_config(call.actor, call.body))}


@endpoint(Role.VIEWER)
def show_config(call: Call, config_id: str) -> Any:
    """Shows a software config."""
    return {"software_config": call.shown(config_view(software.find_config(call.actor, config_id)))}


@endpoint(Role.OPERATOR, status=204)
def delete_config(call: Call, config_id: str) -> None:
    """Deletes a software config that no deployment uses."""
    software.delete_config(call.actor, config_id)


@endpoint(Role.VIEWER, query={"server_id": Words(doc="Only this server's deployments.")})
def list_deployments(call: Call) -> Any:
    """Lists software deployments."""
    listed = software.list_deployments(call.actor, call.query.get("server_id", ""))
    return {"software_deployments": [_shown(call, deployment) for deployment in listed]}


@endpoint(Role.VIEWER)
def server_metadata(call: Call, server_id: str) -> Any:
    """Lists the configs that are deployed to a server."""
    return {"metadata": call.shown(software.deployed_configs(call.actor, server_id))}


@endpoint(Role.OPERATOR, body=DEPLOYMENT)
def create_deployment(call: Call) -> Any:
    """Deploys a config to a server."""
    return {"software_deployment": _shown(call, software.create_deployment(call.actor, call.body))}


@endpoint(Role.VIEWER)
def show_deployment(call: Call, deployment_id: str) -> Any:
    """Shows a software deployment."""
    return {"software_deployment": _shown(call, software.find_deployment(call.actor, deployment_id))}


@endpoint(Role.OPERATOR, body={**PROGRESS, "output_values": Confidential(doc="Values of the config's outputs.")})
def update_deployment(call: Call, deployment_id: str) -> Any:
    """Changes a software deployment."""
    return {"software_deployment": _shown(call, software.update_deployment(call.actor, deployment_id, call.body))}


@endpoint(Role.OPERATOR, status=204)
def delete_deployment(call: Call, deployment_id: str) -> None:
    """Deletes a software deployment."""
    software.delete_deployment(call.actor, deployment_id)


def _shown(call: Call, deployment: Deployment) -> Any:
    return call.shown({name: value for name, value in vars(deployment).items() if value or name != "updated_time"})
