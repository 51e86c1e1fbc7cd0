"""Software configs and deployments, which live in Heat's database and are copied with their ids."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from resources.contract import Config, Deployment, Health
from resources.heat.software.configs import StoredConfig
from resources.heat.software.deployment import SoftwareDeployment
from resources.heat.software.inputs import watched
from resources.values import Values, derived, marked_like
from stacks.engine.state.declarations import declaration_of
from stacks.engine.state.store import ProjectStore
from stacks.operations.importing.heat import Heat
from stacks.plan.record import Record

T = TypeVar("T", Config, Deployment)
GONE = {"health": Health.MISSING, "problem": "Heat no longer has it."}


@dataclass
class Software:
    heat: Heat
    configs: dict[str, Config] = field(default_factory=dict)
    deployments: dict[str, Deployment] = field(default_factory=dict)

    @staticmethod
    def covers(record: Record) -> bool:
        return isinstance(declaration_of(record), StoredConfig | SoftwareDeployment)

    def look(self, record: Record) -> dict[str, Any]:
        """Copies what the record stands for, and returns the record's fields that follow from it."""
        if not isinstance(kind := declaration_of(record), StoredConfig):
            return self._deployment(record)
        if not (config := self._config(record.physical_id)):
            return GONE
        self.configs[config.id] = config = replace(config, config=derived(config.config, record.values))
        return {"health": Health.HEALTHY, "attributes": kind.attributes_of(config.config)}

    def save(self, store: ProjectStore, secrets: set[str]) -> None:
        """Stores the copies. A config that is here already is kept, as a stack imported earlier may share it."""
        for config in self.configs.values():
            if not store.config(config.id):
                store.save_config(Config(**marked_like(vars(config), secrets)))
        for deployment in self.deployments.values():
            store.save_deployment(Deployment(**marked_like(vars(deployment), secrets)))

    def _deployment(self, record: Record) -> dict[str, Any]:
        source = self._config(record.values.get("config", ""))
        if record.physical_id == record.id:  # none of its actions has come yet
            return {"health": Health.HEALTHY}
        if not (row := self.heat.find("software_deployments", record.physical_id, key="software_deployment")):
            return GONE
        self.deployments[record.physical_id] = deployment = _made(Deployment, row)
        offered = self._config(deployment.config_id)
        data: dict[str, Any] = {"derived": deployment.config_id, "watched": watched(source) if source else {}}
        data |= {"outputs": [output["name"] for output in offered.outputs]} if offered else {}
        return {"health": Health.HEALTHY, "attributes": deployment.output_values or {}, "data": data}

    def _config(self, config_id: str) -> Config | None:
        wanted = config_id and config_id not in self.configs
        if wanted and (row := self.heat.find("software_configs", config_id, key="software_config")):
            self.configs.setdefault(config_id, _made(Config, row))
        return self.configs.get(config_id)


def _made(shape: type[T], row: Values) -> T:
    return shape(**{item.name: row[item.name] for item in fields(shape) if row.get(item.name) is not None})
