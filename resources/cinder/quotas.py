"""What a volume takes of Cinder's quotas, whether a template makes it or Nova does."""

from typing import Any

from resources.contract import FieldOf, Held, QuotaUse
from resources.values import UNKNOWN, Values, has_secret

_SOURCES = {"snapshot_id": "snapshot", "source_volid": "volume", "backup_id": "backup"}


def volume_use(size: Any, values: Values, held: Held = Held.WHILE_IT_EXISTS) -> list[QuotaUse]:
    """Return the uses of a volume. Without a size, it is as large as the source that `values` name."""
    sources = [FieldOf(kind, values[name], "size") for name, kind in _SOURCES.items() if values.get(name)]
    type_id = values.get("volume_type")
    inherits_type = not type_id and values.keys() & {"snapshot_id", "source_volid"}
    suffix = None if inherits_type or has_secret(type_id) else FieldOf("volume_type", type_id or "default", "name")
    amounts = {"volumes": 1, "gigabytes": size or next(iter(sources), UNKNOWN)}
    return [QuotaUse("block-storage", name, amount, held, suffix=suffix) for name, amount in amounts.items()]
