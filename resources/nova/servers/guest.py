"""What the agent in a guest (os-collect-config) is told: where to poll, and what to deploy."""

from collections.abc import Sequence
from typing import Any

from resources.contract import Context, Thing
from resources.heat.software import deployments_for, swift_copy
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
        doc="With POLL_TEMP_URL: a Swift object for the guest to poll instead of Anneal. A name left out is made up.",
        updatable=True,
    ),
}
# Only its URL is secret. Marked as a whole, words such as "request" would be scrubbed from every error.
ATTRIBUTE = Attribute("The configuration of the guest's os-collect-config. Its URL is secret.", heat_type="map")


def collect_config(ctx: Context, values: Values, first: Sequence[str] = ()) -> dict[str, Any]:
    """The agent's own configuration. `first` names the collectors that run before the poll."""
    written = ctx.metadata.get(SECTION)
    return {
        **(written if isinstance(written, dict) else {}),
        "collectors": [*first, "request", "local"],
        "request": {"metadata_url": swift_copy.url(ctx, values) or ctx.urls.metadata()},
    }


def at_boot(ctx: Context, values: Values, first: Sequence[str] = ()) -> Values:
    return {**ctx.metadata, SECTION: collect_config(ctx, values, first), "deployments": []}


def polled(ctx: Context, thing: Thing, first: Sequence[str] = ()) -> Values:
    return {**at_boot(ctx, thing.values, first), "deployments": deployments_for(ctx.store, thing.physical_id)}


def copy_to_swift(ctx: Context, server_id: str, values: Values, first: Sequence[str] = ()) -> None:
    """Make the Swift object that the values ask for, bring it up to date, or delete one that they no longer want."""
    swift_copy.prepare(ctx, values)
    swift_copy.write(ctx, server_id, values, at_boot(ctx, values, first))


def seen_in_swift(ctx: Context, thing: Thing, first: Sequence[str] = ()) -> Values:
    if not thing.values.get(swift_copy.PROPERTY):
        return {}
    return swift_copy.seen(ctx, thing.physical_id, thing.values, at_boot(ctx, thing.values, first))
