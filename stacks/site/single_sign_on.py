"""Reads the settings of single sign-on from the environment. A bad value is refused by name."""

import json
import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from stacks.site import environment

SUPERUSER = "superuser"
ROLE_NAMES = ("viewer", "operator", "admin")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_CHOICE = re.compile(r"([^=]+?)\s*=\s*(?:([^/\s]+)/)?([^/\s]+)")

Grants = dict[str, str | dict[str, str]]  # for each group: SUPERUSER, or a role's name by project


class WebSso(NamedTuple):
    """One way to sign in through Keystone. With no identity provider, Keystone's web server chooses it."""

    label: str
    provider: str
    protocol: str


@dataclass(frozen=True, eq=False)
class Oidc:
    """An OpenID Connect provider, and what its groups are given."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    grants: Grants
    label: str = "OpenID Connect"
    scopes: str = "openid profile email"
    name_claim: str = "preferred_username"
    groups_claim: str = "groups"
    ca_bundle: str = ""
    session_hours: float = 12.0


def websso() -> list[WebSso]:
    name, choices = "ANNEAL_KEYSTONE_WEBSSO", []
    for text in filter(None, map(str.strip, os.environ.get(name, "").split(","))):
        if not (found := _CHOICE.fullmatch(text)):
            raise ImproperlyConfigured(f'{name} must list LABEL=PROTOCOL or LABEL=PROVIDER/PROTOCOL, not "{text}".')
        choices.append(WebSso(*found.groups("")))
    if choices:
        _require(name, "ANNEAL_KEYSTONE_URL", "ANNEAL_URL")
    return choices


def oidc() -> Oidc | None:
    name = "ANNEAL_OIDC_ISSUER"
    if not (address := environment.origin(name, path=True)):
        return None
    if not address.startswith("https:") and urlsplit(address).hostname not in LOOPBACK:
        raise ImproperlyConfigured(f"{name} must be an https address, unless it is on loopback.")
    _require(name, "ANNEAL_OIDC_CLIENT_ID", "ANNEAL_OIDC_CLIENT_SECRET", "ANNEAL_OIDC_ROLES", "ANNEAL_URL")
    return Oidc(
        os.environ[name],  # as it was given, since a slash at its end is part of an issuer's name
        os.environ["ANNEAL_OIDC_CLIENT_ID"],
        os.environ["ANNEAL_OIDC_CLIENT_SECRET"],
        _grants("ANNEAL_OIDC_ROLES"),
        label=os.environ.get("ANNEAL_OIDC_LABEL") or Oidc.label,
        scopes=" ".join(dict.fromkeys(["openid", *(environment.words("ANNEAL_OIDC_SCOPES") or Oidc.scopes.split())])),
        name_claim=os.environ.get("ANNEAL_OIDC_NAME_CLAIM") or Oidc.name_claim,
        groups_claim=os.environ.get("ANNEAL_OIDC_GROUPS_CLAIM") or Oidc.groups_claim,
        ca_bundle=environment.file("ANNEAL_OIDC_CA_BUNDLE"),
        session_hours=min(environment.number("ANNEAL_OIDC_SESSION_HOURS", Oidc.session_hours), 24 * 365),
    )


def _require(name: str, *others: str) -> None:
    if lacking := [other for other in others if not os.environ.get(other)]:
        raise ImproperlyConfigured(f"{name} also needs {', '.join(lacking)}.")


def _grants(name: str) -> Grants:
    shape = f'{name} must be JSON like {{"GROUP": {{"PROJECT": "operator"}}, "OTHER_GROUP": "{SUPERUSER}"}}'
    try:
        grants = json.loads(os.environ[name])
    except ValueError as error:
        raise ImproperlyConfigured(f"{shape}: {error}.") from None
    if not isinstance(grants, dict):
        raise ImproperlyConfigured(f"{shape}.")
    for group, grant in grants.items():
        if grant != SUPERUSER and not (isinstance(grant, dict) and all(role in ROLE_NAMES for role in grant.values())):
            raise ImproperlyConfigured(f'{shape}, with the roles {", ".join(ROLE_NAMES)}. Group "{group}" is not so.')
    return grants
