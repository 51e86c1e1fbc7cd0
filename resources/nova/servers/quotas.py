"""What a server takes of the quotas, with the ports and volumes that are made for it."""

from collections.abc import Iterator

from resources.cinder.quotas import volume_use
from resources.contract import FieldOf, Held, QuotaUse
from resources.nova.servers import block_devices, networks
from resources.values import UNKNOWN, Values


def server_use(values: Values) -> Iterator[QuotaUse]:
    yield QuotaUse("compute", "instances")
    yield QuotaUse("compute", "cores", FieldOf("flavor", values.get("flavor", UNKNOWN), "vcpus"))
    yield QuotaUse("compute", "ram", FieldOf("flavor", values.get("flavor", UNKNOWN), "ram"))
    yield from _ports(values)
    if not all(_is_list_of_maps(values.get(name)) for name in block_devices.PROPERTIES):
        yield from (QuotaUse("block-storage", name, UNKNOWN) for name in ("volumes", "gigabytes"))
    for device in block_devices.devices(values):
        if device.keys() & {"image", "snapshot_id"}:
            held = Held.WHILE_IT_EXISTS if device.get("delete_on_termination") is True else Held.FOR_GOOD
            yield from volume_use(device.get("volume_size"), device, held)


def _ports(values: Values) -> Iterator[QuotaUse]:
    entries = values.get("networks")
    if not _is_list_of_maps(entries):
        yield QuotaUse("network", "port", UNKNOWN)
    elif networks.allocation(entries) != "none":
        yield from (QuotaUse("network", "port") for entry in entries or [{}] if "port" not in entry)


def _is_list_of_maps(value: object) -> bool:
    """False if the list, or one of its entries as a whole, is not known yet."""
    return value is None or (isinstance(value, list) and all(isinstance(entry, dict) for entry in value))
