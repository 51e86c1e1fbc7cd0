from urllib.parse import quote

import requests

from resources.values import plain
from tests.resources.contract.case import Case, Ref, Unique

SERVICE = "object-store"


def look(cloud, thing):
    held = cloud.head(SERVICE, f"/{quote(thing.physical_id)}")
    names = ("x-container-read", "x-container-meta-web-index", "x-container-meta-owner", "x-container-write")
    return [held.get(name, "").encode("latin-1").decode() for name in names]


def drift(cloud, thing):
    cloud.call(SERVICE, "POST", f"/{quote(thing.physical_id)}", headers={"X-Remove-Container-Meta-Web-Index": "x"})


def look_at_bucket(cloud, thing):
    held = cloud.head(SERVICE, f"/{quote(thing.physical_id)}")
    names = ("read", "write", "meta-web-index", "meta-web-error", "meta-s3-tag-use")
    return [held.get(f"x-container-{name}", "").replace(cloud.tenant, "PROJECT") for name in names]


def open_to_all(cloud, thing):
    cloud.call(SERVICE, "POST", f"/{quote(thing.physical_id)}", headers={"X-Container-Write": "*:*"})


def sent(url, body=b""):
    """What a guest does with a handle's URL. It has no token."""
    return requests.put(plain(url), data=body, timeout=30).status_code


CASES = [
    Case(
        "OS::Heat::SwiftSignalHandle",
        {},
        look=lambda cloud, thing: [
            sent(url) for url in (thing.attributes["endpoint"], f"{thing.attributes['endpoint']}0")
        ],
        created=[201, 401],
        needs=(SERVICE,),
    ),
    Case(
        "OS::Heat::SwiftSignal",
        {"handle": Ref("handle"), "timeout": 60, "count": 1},
        given={"handle": ("OS::Heat::SwiftSignalHandle", {})},
        guest=lambda scene: sent(scene.filled(Ref("handle")), b'{"id": "db", "data": "up"}'),
        look=lambda cloud, thing: thing.attributes["data"],
        created='{"db": "up"}',
        findable=False,
        vanishes=False,
        needs=(SERVICE,),
    ),
    Case(
        "AWS::S3::Bucket",
        {"AccessControl": "AuthenticatedRead", "Tags": [{"Key": "use", "Value": "logs"}]},
        update={
            "AccessControl": "PublicReadWrite",
            "WebsiteConfiguration": {"IndexDocument": "index.html", "ErrorDocument": "error.html"},
            "Tags": None,
        },
        touches=tuple(
            f"x-container-{n}" for n in ("read", "write", "meta-web-index", "meta-web-error", "meta-s3-tag-use")
        ),
        drift=open_to_all,
        drifted=("AccessControl",),
        look=look_at_bucket,
        created=["PROJECT:*", "", "", "", "logs"],
        updated=[".r:*", "*:*", "index.html", "error.html", ""],
        needs=(SERVICE,),
    ),
    Case(
        "OS::Swift::Container",
        {"name": Unique("site ?#é"), "X-Container-Meta": {"Web_Index": "index.html"}},
        update={
            "X-Container-Read": ".referrer:*, .rlistings",
            "X-Container-Write": "shop:ann",
            "X-Account-Meta": {"Contract": "seen"},
            "X-Container-Meta": {"owner": "Łódź"},
            "PurgeOnDelete": True,
        },
        touches=(
            "x-container-read",
            "x-container-write",
            "x-container-meta-web-index",
            "x-container-meta-owner",
            "x-account-meta-contract",
        ),
        by_hand=lambda cloud, thing: cloud.call(
            SERVICE, "POST", f"/{quote(thing.physical_id)}", headers={"X-Container-Sync-Key": "by hand"}
        ),
        replace={"name": Unique("other")},
        drift=drift,
        drifted=("X-Container-Meta",),
        look=look,
        created=["", "index.html", "", ""],
        updated=[".r:*,.rlistings", "", "Łódź", "shop:ann"],
        needs=(SERVICE,),
    ),
]
