"""Reads one cloud of a clouds.yaml."""

from typing import Any

from resources.schema import Where
from resources.values import Values
from stacks.hot.limits import DEFAULT_LIMITS
from stacks.hot.parse.documents import Document, read_document
from stacks.operations.clouds.entries import Extras, entry_from, is_read, require_small
from stacks.operations.errors import BadRequest


class WhichCloud(BadRequest):
    def __init__(self, message: str, names: list[str]) -> None:
        super().__init__(f"{message} Choose one of: {', '.join(names)}.")
        self.names = names


def from_clouds_yaml(text: str, file: str, name: str, extras: Extras) -> Values:
    """Returns the entry for the named cloud. A file with one cloud needs no `name`."""
    require_small(text, file)
    document = read_document(text, file, DEFAULT_LIMITS)
    clouds = _map_at(document, ("clouds",))
    if not name and len(clouds) == 1:
        name = next(iter(clouds))
    if name not in clouds:
        why = f'there is no cloud "{name}".' if name else "there are several clouds."
        raise WhichCloud(f"{document.location(('clouds',))}: {why}", list(clouds))
    found = _settings(document, ("clouds", name))
    places = {setting: where for setting, (where, _) in found.items()}
    given = {setting: _text(document, where, value) for setting, (where, value) in found.items()}
    return entry_from(given, extras, lambda setting: str(document.location(places.get(setting, ("clouds", name)))))


def _settings(document: Document, cloud: Where) -> dict[str, tuple[Where, Any]]:
    found: dict[str, tuple[Where, Any]] = {}
    regions = _map_at(document, cloud).get("regions")
    if regions and isinstance(regions, list):
        first = regions[0].get("name") if isinstance(regions[0], dict) else regions[0]
        found["region_name"] = ((*cloud, "regions"), first)
    for section in (cloud, (*cloud, "auth")):
        for key, value in _map_at(document, section).items():
            if is_read(setting := key.replace("-", "_")):
                found[setting] = ((*section, key), value)
    return found


def _map_at(document: Document, where: Where) -> dict[str, Any]:
    value = document.data
    for step in where:
        value = value.get(step) if isinstance(value, dict) else None
    if not (value and isinstance(value, dict)):
        raise BadRequest(f'{document.location(where)}: a map "{where[-1]}" is needed here.')
    return value


def _text(document: Document, where: Where, value: Any) -> str:
    is_switch = where[-1] in ("verify", "insecure")
    if value is None or isinstance(value, str) or type(value) is int or (is_switch and isinstance(value, bool)):
        return "" if value is None else str(value)
    raise BadRequest(f"{document.location(where)}: {where[-1]} must be text. Put it in quotes.")
