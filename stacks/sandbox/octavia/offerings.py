"""Octavia's flavors and availability zones, with the profiles that they are made from."""

import json
from functools import partial
from typing import Any

from stacks.sandbox.core.calls import OPERATOR, ZONE, Call, Refusal, new_id, public
from stacks.sandbox.core.checks import boolean, identifier, optional, text
from stacks.sandbox.core.plain import Access, Plain, Refers, serve
from stacks.sandbox.core.store import Doc
from stacks.sandbox.octavia.parts import api

PROVIDERS = ("amphora", "octavia", "ovn")
SINGLE = "0c7a71a0-0000-4000-8000-000000000001"


def _settings(value: Any) -> str:
    json.loads(given := str(text(4096)(value)))
    return given


def _check_profile(offering: str, field: str, call: Call, doc: Doc) -> None:
    if doc["provider_name"] not in PROVIDERS:
        raise Refusal(400, f"Provider '{doc['provider_name']}' is not enabled.")
    before = call.store.get(f"{offering}_profile", doc["id"])
    if before and before | {"name": doc["name"]} != doc and call.store.first(offering, **{field: doc["id"]}):
        raise Refusal(409, f"Profile {doc['id']} is in use and cannot be modified.")


def _check_unused(field: str, key: str, call: Call, doc: Doc) -> None:
    if call.store.first("loadbalancer", **{field: doc[key]}):
        raise Refusal(409, f"{doc[key]} is in use and cannot be modified.")


def _without(*hidden: str) -> Any:
    return lambda call, doc: {name: value for name, value in public(doc).items() if name not in hidden}


def _rows(kind: str, noun: str, profile: str, key: str, used_as: str) -> tuple[Plain, Plain]:
    """Return the rows of a profile and of what is made from it, whose `key` a load balancer has in `used_as`."""
    path, field = f"/lbaas/{noun.replace('_', '')}", f"{noun}_profile_id"
    settings = {"name": text(), "provider_name": text(), f"{noun}_data": _settings}
    return (
        Plain(
            f"{kind}_profile",
            f"{path}profiles",
            settings,
            singular=profile,
            plural=f"{profile}s",
            access=Access.ADMIN,
            required=tuple(settings),
            saving=partial(_check_profile, kind, field),
            view=_without("project_id"),
        ),
        Plain(
            kind,
            f"{path}s",
            {"name": text(), "description": optional(text()), "enabled": boolean, field: identifier},
            singular=noun,
            plural=f"{noun}s",
            access=Access.ADMIN_WRITES,
            required=("name", field),
            defaults={"enabled": True},
            fixed=(field, key),
            unique=("name",),
            refers={field: Refers(f"{kind}_profile", missing=500, in_use=409)},
            key=key,
            deleting=partial(_check_unused, used_as, key),
            view=_without("project_id", *{"id"} - {key}),
        ),
    )


serve(api, *_rows("loadbalancer_flavor", "flavor", "flavorprofile", "id", "flavor_id"))
serve(api, *_rows("loadbalancer_zone", "availability_zone", "availability_zone_profile", "name", "availability_zone"))


@api.seed
def plant_offerings(call: Call) -> None:
    for kind, noun, id, name in (("flavor", "flavor", SINGLE, "single"), ("zone", "availability_zone", new_id(), ZONE)):
        profile = {"id": new_id(), "project_id": OPERATOR, "name": name, "provider_name": "amphora"}
        call.store.put(f"loadbalancer_{kind}_profile", profile | {f"{noun}_data": "{}"})
        offering = {"id": id, "project_id": OPERATOR, "name": name, "description": "", "enabled": True}
        call.store.put(f"loadbalancer_{kind}", offering | {f"{noun}_profile_id": profile["id"]})
