import os

from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, Unique, showing

IMAGE = "OS::Glance::WebImage"
URL = os.environ.get("ANNEAL_TEST_IMAGE_URL", "https://images.invalid/disk.raw")  # the sandbox fetches nothing
RAW = {"location": URL, "disk_format": "raw", "container_format": "bare"}
ABOUT = {"architecture": "x86_64", "os_distro": "debian", "os_version": "13", "min_disk": 1, "min_ram": 64}
PARTS = {"kernel_id": "11111111-1111-4111-8111-111111111111", "ramdisk_id": "22222222-2222-4222-8222-222222222222"}
MEMBER, OTHER = "a" * 32, "b" * 32


def patch(**fields):
    body = [{"op": "replace", "path": f"/{name}", "value": value} for name, value in fields.items()]
    headers = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
    return lambda cloud, thing: cloud.call("image", "PATCH", f"/images/{thing.physical_id}", body, headers=headers)


def fields(*names):
    return lambda cloud, thing: [cloud.call("image", "GET", f"/images/{thing.physical_id}").get(n) for n in names]


def members(cloud, thing):
    return [row["member_id"] for row in cloud.rows("image", f"/images/{thing.physical_id}/members", "members")]


CASES = [
    Case(
        IMAGE,
        RAW | {"name": Unique("disk"), "extra_properties": {"team": "red"}},
        update=ABOUT | PARTS | {"tags": ["new"], "active": False, "extra_properties": {"a/b": 1}},
        touches=("status", "stores", "team", "a/b"),
        replace={"location": f"{URL}?again"},
        drift=patch(name="renamed", team="blue"),
        drifted=("name", "extra_properties"),
        look=fields("status", "name", "team", "a/b", "tags", *ABOUT, *PARTS),
        created=["active", Unique("disk"), "red", None, [], None, None, None, 0, 0, None, None],
        updated=["deactivated", Unique("disk"), None, "1", ["new"], *ABOUT.values(), *PARTS.values()],
        needs=("image URL",),
    ),
    Case(
        IMAGE,
        RAW | {"visibility": "shared", "members": [MEMBER]},
        label="shared",
        update={"members": [OTHER]},
        look=members,
        created=[MEMBER],
        updated=[OTHER],
        needs=("image URL",),
    ),
    Case(
        IMAGE,
        RAW | {"id": Ref("id"), "owner": Ref("project"), "protected": False},
        label="for-another",
        outside={"id": outside.new_uuid, "project": outside.other_project},
        update={"visibility": "community"},
        **showing("image", "/images/{id}", "", {"id": Ref("id"), "owner": Ref("project")}),
        admin=True,
        needs=("image URL",),
    ),
]
