"""The properties of OS::Glance::WebImage."""

from resources.schema import Boolean, Formatted, Integer, ListOf, Map, Text

_UUID = r"([0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})?"
_DISKS = ("ami", "ari", "aki", "vhd", "vhdx", "vmdk", "raw", "qcow2", "vdi", "iso", "ploop")
_CONTAINERS = ("ami", "ari", "aki", "bare", "ovf", "ova", "docker")
_VISIBILITIES = ("public", "private", "community", "shared")

_FIELDS = {
    "name": Formatted(doc="Its name. By default one is made up.", updatable=True, max_length=255),
    "min_disk": Integer(doc="The least disk that it boots on, in GB.", default=0, minimum=0, updatable=True),
    "min_ram": Integer(doc="The least memory that it boots in, in MB.", default=0, minimum=0, updatable=True),
    "protected": Boolean(doc="Whether Glance refuses to delete it, even for the stack.", default=False, updatable=True),
    "visibility": Text(doc="Who can use it.", default="private", allowed=_VISIBILITIES, updatable=True),
    "owner": Formatted(doc="The id of the project that owns it. For admins.", updatable=True),
    "tags": ListOf(Text(), doc="Its tags.", updatable=True, ordered=False),
    "architecture": Text(doc="The CPU that it is for.", updatable=True),
    "os_distro": Text(doc="The name of its operating system.", updatable=True),
    "os_version": Text(doc="The version of that.", updatable=True),
    "kernel_id": Formatted(doc="The id of the kernel's image, for the format ami.", pattern=_UUID, updatable=True),
    "ramdisk_id": Formatted(doc="The id of the RAM disk's image, for the format ami.", pattern=_UUID, updatable=True),
}
FIELDS = frozenset(_FIELDS)  # the properties that are Glance's fields of the same name, and can be changed
PROPERTIES = {
    "location": Text(doc="The URL that Glance downloads.", required=True, min_length=1),
    "disk_format": Text(doc="The format of the disk.", required=True, allowed=_DISKS),
    "container_format": Text(doc="What the disk is wrapped in.", required=True, allowed=_CONTAINERS),
    "id": Formatted(doc="Its id. Glance never takes one twice, so a replacement needs another.", pattern=_UUID),
    **_FIELDS,
    "extra_properties": Map(doc="Further keys and values. Others' are left alone.", default={}, updatable=True),
    "active": Boolean(doc="Whether its data can be read.", default=True, updatable=True),
    "members": ListOf(Text(), doc="The ids of the projects that it is shared with.", updatable=True, ordered=False),
}
