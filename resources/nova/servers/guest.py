"""What the agent in a guest (os-collect-config) is told: where to poll, and what to deploy."""

from collections.abc import Sequence
from typing import Any

from resources.contract import Context
from resources.heat.software import deployments_for
from resources.heat.transports import Transport
from resources.schema import Attribute, Map, Property, Text
from resources.values import Values

SECTION = "os-collect-config"

PROPERTIES: dict[str, Property] = {
    "software_config_transport": Transport(
        doc="How the guest gets its deployments. With each of these it polls a URL that is good for it alone.",
        default="POLL_SERVER_CFN",
        allowed=("POLL_SERVER_CFN", "POLL_SERVER_HEAT", "POLL_TEMP_URL"),
        updatable=True,
    ),
    "deployment_swift_data": Map(
        {"container": Text(min_length=1), "object": Text(min_length=1)},
        updatable=True,
        unsupported="deployments are served by Anneal, not stored in Swift",
    ),
}
# Only its URL is secret. Marked as a whole, words such as "request" would be scrubbed from every error.
ATTRIBUTE = Attribute("The configuration of the guest's os-collect-config. Its URL is secret.", heat_type="map")


def collect_config(ctx: Context, first: Sequence[str] = ()) -> dict[str, Any]:
    """The agent's own configuration. `first` names the collectors that run before the poll."""
    written = ctx.metadata.get(SECTION)
    return {
        **(written if isinstance(written, dict) else {}),
        "collectors": [*first, "request", "local"],
        "request": {"metadata_url": ctx.urls.metadata()},
    }


def at_boot(ctx: Context, first: Sequence[str] = ()) -> Values:
    return {**ctx.metadata, SECTION: collect_config(ctx, first), "deployments": []}


def polled(ctx: Context, server_id: str, first: Sequence[str] = ()) -> Values:
    return {**at_boot(ctx, first), "deployments": deployments_for(ctx.store, server_id)}
