from urllib.parse import quote

from tests.resources.contract.case import Case, Unique

SERVICE = "object-store"


def look(cloud, thing):
    held = cloud.head(SERVICE, f"/{quote(thing.physical_id)}")
    names = ("x-container-read", "x-container-meta-web-index", "x-container-meta-owner", "x-container-write")
    return [held.get(name, "").encode("latin-1").decode() for name in names]


def drift(cloud, thing):
    cloud.call(SERVICE, "POST", f"/{quote(thing.physical_id)}", headers={"X-Remove-Container-Meta-Web-Index": "x"})


CASES = [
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
