"""Software configs and deployments that are made through the API, not by a template."""

from dataclasses import replace
from typing import Any

from django.db import transaction

from resources.contract import Config, Deployment, Failure
from resources.heat.software import checked_io, deployments_for, swift_copy
from resources.values import Values
from stacks.engine.lifecycle import inbox
from stacks.engine.runtime.clouds import cloud_for
from stacks.engine.state.store import ProjectStore, deployment_from
from stacks.models import Role, SoftwareConfig, SoftwareDeployment, Stack
from stacks.models.ids import new_id
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, BadRequest, Unavailable
from stacks.operations.stacks.echoes import with_secrets_marked


def find_config(actor: Actor, config_id: str) -> Config:
    if config := _store(actor, Role.VIEWER).config(config_id):
        return config
    raise Absent(f"There is no software config {config_id}.")


def create_config(actor: Actor, fields: Values) -> Config:
    store = _store(actor, Role.OPERATOR)
    try:
        inputs, outputs = checked_io(fields.get("inputs"), fields.get("outputs"))
    except Failure as error:
        raise BadRequest(str(error)) from None
    config = Config(**{**fields, "id": new_id(), "inputs": inputs, "outputs": outputs})
    store.save_config(config)
    return find_config(actor, config.id)


def delete_config(actor: Actor, config_id: str) -> None:
    store = _store(actor, Role.OPERATOR)
    with transaction.atomic():
        _lock(SoftwareConfig, actor, config_id)
        find_config(actor, config_id)
        if users := [d.id for d in list_deployments(actor) if d.config_id == config_id]:
            raise BadRequest(f"Software config {config_id} is in use by deployment {users[0]}.")
        store.delete_config(config_id)


def list_deployments(actor: Actor, server_id: str = "") -> list[Deployment]:
    store = _store(actor, Role.VIEWER)
    if server_id:
        return store.deployments(server_id)
    rows = SoftwareDeployment.objects.filter(project=actor.project).order_by("created_at")
    return [deployment_from(row) for row in rows]


def deployed_configs(actor: Actor, server_id: str) -> list[dict[str, Any]]:
    """What the server's agent is to apply."""
    return deployments_for(_store(actor, Role.VIEWER), server_id)


def find_deployment(actor: Actor, deployment_id: str) -> Deployment:
    if deployment := _store(actor, Role.VIEWER).deployment(deployment_id):
        return deployment
    raise Absent(f"There is no software deployment {deployment_id}.")


def create_deployment(actor: Actor, fields: Values) -> Deployment:
    saved = _save(actor, Deployment(id=new_id(), **fields))
    _publish(actor, saved)
    return saved


def update_deployment(actor: Actor, deployment_id: str, changes: Values) -> Deployment:
    """Wakes the operation that waits for this deployment, if there is one."""
    actor.require(Role.OPERATOR)
    for owner in actor.project.stacks.filter(stored_records__physical_id=deployment_id):
        sent = {name: changes[name] for name in ("output_values", "status_reason") if name in changes}
        changes = {**changes, **with_secrets_marked(owner, sent)}
    with transaction.atomic():
        waiting = actor.project.stacks.filter(status="IN_PROGRESS", stored_records__physical_id=deployment_id)
        owners = list(Stack.objects.select_for_update().filter(id__in=waiting.values("id")))
        _lock(SoftwareDeployment, actor, deployment_id)
        saved = _save(actor, replace(find_deployment(actor, deployment_id), **changes))
        for stack in owners:
            inbox.wake(stack)
    if "config_id" in changes:
        _publish(actor, saved)
    return saved


def delete_deployment(actor: Actor, deployment_id: str) -> None:
    store, found = _store(actor, Role.OPERATOR), find_deployment(actor, deployment_id)
    store.delete_deployment(found.id)
    _publish(actor, found)


def _publish(actor: Actor, deployment: Deployment) -> None:
    """Pass a change on to the Swift object that the deployment's server polls, if it has one."""
    store = _store(actor, Role.OPERATOR)
    try:
        if swift_copy.is_copied(store, deployment.server_id):
            swift_copy.publish(cloud_for(actor.project), store, deployment.server_id)
    except Failure as error:
        stored = (
            f"The change to deployment {deployment.id} is stored, but not in the Swift object that its server polls."
        )
        raise Unavailable(f"{stored} {error} Check the server's stack, and then update it.") from None


def _save(actor: Actor, deployment: Deployment) -> Deployment:
    store = _store(actor, Role.OPERATOR)
    with transaction.atomic():
        _lock(SoftwareConfig, actor, deployment.config_id)
        find_config(actor, deployment.config_id)
        store.save_deployment(deployment)
    return find_deployment(actor, deployment.id)


def _lock(model: type[SoftwareConfig | SoftwareDeployment], actor: Actor, row_id: str) -> None:
    """Hold a row until the transaction ends, so that what is read from it next stays true."""
    model.objects.select_for_update().filter(project=actor.project, id=row_id).values_list("id").first()


def _store(actor: Actor, role: Role) -> ProjectStore:
    actor.require(role)
    return ProjectStore(actor.project.id)
