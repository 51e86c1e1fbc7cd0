"""What a server's agent polls for."""

from typing import Any

from resources.contract import Config, Store


def deployments_for(store: Store, server_id: str) -> list[dict[str, Any]]:
    """The configs deployed to a server, by name, which is the order that the agent applies them in."""
    configs = (store.config(deployment.config_id) for deployment in store.deployments(server_id))
    return [config_view(config) for config in sorted(filter(None, configs), key=lambda config: config.name)]


def config_view(config: Config) -> dict[str, Any]:
    """A config as agents and the API spell it."""
    return dict(vars(config))
