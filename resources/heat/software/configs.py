"""The types that put one config in the store. A config never changes: new content replaces it."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import yaml

from resources.contract import Change, Config, Context, Done, Failure, Health, Observation, ResourceType, Store, Thing
from resources.heat.software.signature import INPUTS, OUTPUTS, stored_inputs
from resources.schema import Attribute, Flaw, ListOf, Map, Text
from resources.values import Values, derived, has_unknown, plain

UNGROUPED = "Heat::Ungrouped"
COMPONENT = "component"
USUAL_ACTIONS = ["CREATE", "UPDATE"]
GROUP = Text(doc="The hook on the server that applies it, such as script or ansible.", default=UNGROUPED)
SIGNATURE = {"inputs": INPUTS, "outputs": OUTPUTS, "options": Map(doc="Options for the hook.")}


class StoredConfig(ResourceType):
    attributes = {"config": Attribute("The config itself.")}

    def body(self, store: Store, values: Values) -> Any:
        return values.get("config", "")

    def group(self, values: Values) -> str:
        return str(values.get("group", UNGROUPED))

    def attributes_of(self, body: Any) -> Values:
        return {"config": body}

    def comparable(self, body: Any) -> Any:
        """Return a form of the body that is equal for two bodies that mean the same."""
        return body

    def create(self, ctx: Context, values: Values) -> Done:
        config = self._config(ctx, values)
        ctx.store.save_config(config)
        return Done(ctx.token, self.attributes_of(config.config))

    def find(self, ctx: Context, values: Values) -> list[str]:
        return [ctx.token] if ctx.store.config(ctx.token) else []

    def settle(self, ctx: Context, thing: Thing) -> Done:
        return Done(attributes=self.observe(ctx, thing).attributes)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        if (config := ctx.store.config(thing.physical_id)) is None:
            return Observation(Health.MISSING, "the software config has been deleted")
        return Observation(Health.HEALTHY, attributes=self.attributes_of(config.config), complete=True)

    def delete(self, ctx: Context, thing: Thing) -> Done:
        ctx.store.delete_config(thing.physical_id)
        return Done()

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Keep the config if a new one would have the same content: a new id reruns its deployments."""
        if has_unknown(dict(change.values)) or (stored := ctx.store.config(thing.physical_id)) is None:
            return ()
        try:
            return change.names if self._content(stored) == self._content(self._config(ctx, change.values)) else ()
        except Failure:
            return ()  # creating the new one reports it

    def _config(self, ctx: Context, values: Values) -> Config:
        signature = stored_inputs(values), values.get("outputs", []), values.get("options", {})
        return Config(ctx.token, ctx.name, self.group(values), self.body(ctx.store, values), *signature)

    def _content(self, config: Config) -> str:
        """Return all that a server is given of the config, as JSON, in which true and 1 differ."""
        signature = [list(map(_without_empty_description, items)) for items in (config.inputs, config.outputs)]
        return json.dumps([config.group, self.comparable(config.config), signature, config.options], sort_keys=True)


class SoftwareConfig(StoredConfig):
    """A script or manifest, for a deployment or for a server's user data."""

    type_name = "OS::Heat::SoftwareConfig"
    properties = {"group": GROUP, "config": Text(doc="The script or manifest."), **SIGNATURE}


class StructuredConfig(StoredConfig):
    """A config that is data rather than text. A StructuredDeployment puts its inputs in it."""

    type_name = "OS::Heat::StructuredConfig"
    properties = {"group": GROUP, "config": Map(doc="The data."), **SIGNATURE}
    attributes = {"config": Attribute("The config itself.", heat_type="map")}

    def body(self, store: Store, values: Values) -> Any:
        return values.get("config", {})


class CloudConfig(StoredConfig):
    """Settings for cloud-init, for a server's user data or a part of a MultipartMime."""

    type_name = "OS::Heat::CloudConfig"
    properties = {"cloud_config": Map(doc="The settings.")}

    def body(self, store: Store, values: Values) -> Any:
        settings = values.get("cloud_config", {})
        return derived("#cloud-config\n" + yaml.dump(plain(settings), Dumper=yaml.CSafeDumper), settings)


class SoftwareComponent(StoredConfig):
    """A config for each action in the life of one piece of software. Its deployment runs on just those actions."""

    type_name = "OS::Heat::SoftwareComponent"
    properties = {
        "configs": ListOf(
            Map(
                {
                    "actions": ListOf(Text(), doc="When it is applied.", default=USUAL_ACTIONS, min_length=1),
                    "config": Text(doc="The script or manifest."),
                    "tool": Text(doc="The hook on the server that applies it.", required=True),
                }
            ),
            doc="The configs. No two may share an action.",
            required=True,
            min_length=1,
        ),
        **SIGNATURE,
    }
    attributes = {
        "config": Attribute("The configs, under the key configs.", heat_type="map"),
        "configs": Attribute("The configs.", heat_type="list"),
    }

    def check(self, written: Values) -> Iterable[Flaw]:
        configs = written["configs"]
        known = [c.get("actions", USUAL_ACTIONS) for c in configs if isinstance(c, dict)]
        uses = Counter(action for actions in known if not has_unknown(actions) for action in set(actions))
        return [Flaw(("configs",), f"has more than one config for {action}") for action in uses if uses[action] > 1]

    def body(self, store: Store, values: Values) -> Any:
        return {"configs": values["configs"]}

    def group(self, values: Values) -> str:
        return COMPONENT

    def attributes_of(self, body: Any) -> Values:
        return {"config": body, "configs": body["configs"]}

    def comparable(self, body: Any) -> Any:
        """No two configs share an action, so their order means nothing."""
        return {action: [it["tool"], it.get("config", "")] for it in body["configs"] for action in it["actions"]}


def _without_empty_description(item: Values) -> Values:
    return {key: part for key, part in item.items() if part or key != "description"}
