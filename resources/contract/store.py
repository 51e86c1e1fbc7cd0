"""What Anneal keeps for types and guests: software configs, deployments and signals. One project's."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from resources.values import Values


@dataclass(frozen=True)
class Config:
    id: str
    name: str
    group: str = "Heat::Ungrouped"
    config: Any = ""
    inputs: list[dict[str, Any]] = field(default_factory=list)
    outputs: list[dict[str, Any]] = field(default_factory=list)
    options: Values = field(default_factory=dict)
    creation_time: str = ""  # set by the store


@dataclass(frozen=True)
class Deployment:
    id: str
    server_id: str
    config_id: str
    action: str = "INIT"
    status: str = "COMPLETE"
    status_reason: str = ""
    input_values: Values = field(default_factory=dict)
    output_values: Values | None = None
    creation_time: str = ""  # set by the store
    updated_time: str = ""  # set by the store


class Store(Protocol):
    """Saving an id again overwrites it. Deleting what is not there does nothing. Secrets keep their marks."""

    def config(self, config_id: str) -> Config | None: ...
    def save_config(self, config: Config) -> None: ...
    def delete_config(self, config_id: str) -> None: ...

    def deployment(self, deployment_id: str) -> Deployment | None: ...
    def deployments(self, server_id: str) -> list[Deployment]: ...
    def save_deployment(self, deployment: Deployment) -> None: ...
    def delete_deployment(self, deployment_id: str) -> None: ...

    def post(self, box: str, message: Values) -> None:
        """Adds to the durable inbox named `box`, usually a physical id."""

    def messages(self, box: str) -> list[Values]:
        """Everything posted to `box`, oldest first."""

    def empty(self, box: str) -> None: ...
