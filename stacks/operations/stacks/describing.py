"""Writes the template text that imports things which exist already. It only looks at the cloud."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import yaml

from resources.contract import Failure
from resources.describing import TYPES, identify, resources_for
from resources.schema import quoted
from resources.values import Values
from stacks.engine.runtime.clouds import cloud_for
from stacks.hot.intrinsics import VALUE_FUNCTIONS
from stacks.hot.parse.naming import names_template
from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Unavailable
from stacks.operations.stacks.ownership import require_unowned

MOST_IDS, LONGEST_ID = 50, 255
AT_ONCE = 8
VERSION = "2021-04-16"
_FUNCTIONS = frozenset(function.name for function in VALUE_FUNCTIONS)  # also removed ones, which are refused


def describe(actor: Actor, ids: Sequence[str]) -> str:
    """Return a template with a resource for each id. Refuses an id that the cloud lacks, or that a stack owns."""
    actor.require(Role.OPERATOR)
    ids = list(dict.fromkeys(filter(None, map(str.strip, ids))))
    if not 0 < len(ids) <= MOST_IDS or not all(given.isprintable() and len(given) <= LONGEST_ID for given in ids):
        raise BadRequest(f"Give 1 to {MOST_IDS} ids, each of at most {LONGEST_ID} printable characters.")
    try:
        cloud = cloud_for(actor.project)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            found = dict(zip(ids, pool.map(partial(identify, cloud), ids), strict=True))
        if absent := [quoted(given) for given, thing in found.items() if thing is None]:
            kinds = "server, volume, network, subnet, port, router, security group, floating IP, server group"
            raise BadRequest(f"No {kinds} or key pair of this project has the id {' or '.join(absent)}.")
        things = list({thing.id: thing for thing in found.values() if thing}.values())
        for thing in things:
            require_unowned(actor.project, thing.id, TYPES[thing.kind])
        resources = resources_for(cloud, things)
    except Failure as error:
        raise Unavailable(f"The cloud could not be read: {error}") from None
    for properties in (resource.get("properties", {}) for resource in resources.values()):
        if "metadata" in properties:
            properties["metadata"] = _literal(properties["metadata"])
    template = {"heat_template_version": VERSION, "resources": resources}
    return yaml.safe_dump(template, sort_keys=False, allow_unicode=True, width=1000)


def _literal(given: Values) -> Values:
    """Return what gives this map in a template, where a key such as `get_file` would be read as a function."""
    risky = [key for key, value in given.items() if key in _FUNCTIONS or _names_file(key, value)]
    if not risky:
        return given
    prefix = "_" * max(map(len, given))  # so that a stand-in is unlike any key
    masked = {prefix + key if key in risky else key: value for key, value in given.items()}
    return {"map_replace": [masked, {"keys": {prefix + key: key for key in risky}}]}


def _names_file(key: str, value: object) -> bool:
    return key.lower() == "type" and names_template(value)
