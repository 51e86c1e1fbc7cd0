"""Builds a project's entry from what a person gave. Only listed settings are copied, and none names a file or code."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, Any
from urllib.parse import urlsplit

from resources.values import Values
from stacks.hot.parse.bundle import decode
from stacks.operations.errors import BadRequest

LARGEST_FILE = 512 * 1024
PASSWORD, CREDENTIAL = "v3password", "v3applicationcredential"
AUTH_TYPES = {"password": PASSWORD, PASSWORD: PASSWORD, CREDENTIAL: CREDENTIAL}
SECRETS = {PASSWORD: "password", CREDENTIAL: "application_credential_secret"}
_USER = ("auth_url", "username", "user_id", "user_domain_id", "user_domain_name")
_DOMAINS = ("project_domain_id", "project_domain_name", "domain_id", "domain_name")
AUTH = {
    PASSWORD: (*_USER, *_DOMAINS, "default_domain_id", "default_domain_name", "project_id", "project_name"),
    CREDENTIAL: (*_USER, "application_credential_id", "application_credential_name"),
}
FORMER_NAMES = {
    "tenant_id": "project_id",
    "tenant_name": "project_name",
    "endpoint_type": "interface",
    "default_domain": "default_domain_id",
}
OVERRIDE = "_endpoint_override"
_OTHERS = ("auth_type", "region_name", "interface", "verify", "insecure", "cacert", "cert", "key")
_READ = {*AUTH[PASSWORD], *AUTH[CREDENTIAL], *SECRETS.values(), *FORMER_NAMES, *_OTHERS}


class NeedsPassword(BadRequest):
    pass


@dataclass(frozen=True)
class Extras:
    """The settings that a person gives beside a file. They win over the file's."""

    password: str = field(default="", repr=False)
    region: str = ""
    ca_bundle: str = ""


def is_read(name: str) -> bool:
    return name in _READ or name.endswith(OVERRIDE)


def text_of(stream: IO[bytes], file: str) -> str:
    require_small(content := stream.read(LARGEST_FILE + 1), file)
    return decode(content, file)


def require_small(text: str | bytes, file: str) -> None:
    if len(text) > LARGEST_FILE:
        raise BadRequest(f"{file}: the file is larger than the limit of {LARGEST_FILE:,} bytes.")


def from_application_credential(auth_url: str, credential_id: str, extras: Extras) -> Values:
    given = {"auth_url": auth_url, "application_credential_id": credential_id}
    return entry_from(given, extras, lambda _: "Application credential")


def entry_from(written: dict[str, str], extras: Extras, place: Callable[[str], str]) -> Values:
    """Checks the written settings, and returns them as an entry.

    `place` gives the file and line of a setting, or of the whole entry if that setting is not there.
    """
    written = {name: value for name, value in written.items() if value}
    given = {FORMER_NAMES[name]: written[name] for name in FORMER_NAMES if name in written} | written
    kind = _auth_type(given, place)
    _refuse_files(given, extras, place)
    _require_enough(kind, given, place)
    overrides = {name: value for name, value in given.items() if name.endswith(OVERRIDE)}
    for name in ("auth_url", *overrides):
        if not _is_address(given[name]):
            raise BadRequest(f"{place(name)}: {name} must look like https://HOST:PORT/PATH.")
    if not (secret := extras.password or given.get(SECRETS[kind])):
        wanted = "password" if kind == PASSWORD else "credential's secret"
        raise NeedsPassword(f"{place(SECRETS[kind])}: the {wanted} is not written here. Give it separately.")
    auth = {name: given[name] for name in AUTH[kind] if name in given} | {SECRETS[kind]: secret}
    if "username" in auth and not any("domain" in name for name in auth):
        auth["default_domain_id"] = "default"
    entry: dict[str, Any] = {"auth_type": kind, "auth": auth, **overrides}
    entry |= {"region_name": extras.region or given.get("region_name", ""), "cacert_pem": _pem(extras.ca_bundle)}
    entry["interface"] = given.get("interface", "public").removesuffix("URL")
    unchecked = given.get("verify", "").lower() == "false" or given.get("insecure", "").lower() in ("true", "1")
    return entry | {"verify": bool(extras.ca_bundle) or not unchecked}


def _auth_type(given: Values, place: Callable[[str], str]) -> str:
    implied = CREDENTIAL if any(name.startswith("application_credential_") for name in given) else PASSWORD
    if kind := AUTH_TYPES.get(given.get("auth_type", implied)):
        return kind
    raise BadRequest(f"{place('auth_type')}: auth_type must be one of {', '.join(AUTH_TYPES)}.")


def _refuse_files(given: Values, extras: Extras, place: Callable[[str], str]) -> None:
    for name in ("cert", "key"):
        if name in given:
            raise BadRequest(f"{place(name)}: client certificates are not supported.")
    if "cacert" in given and not extras.ca_bundle:
        raise BadRequest(f"{place('cacert')}: cacert names a file, which is not read. Give it as the CA bundle.")


def _require_enough(kind: str, given: Values, place: Callable[[str], str]) -> None:
    needs = {
        PASSWORD: [("username", "user_id"), ("project_name", "project_id")],
        CREDENTIAL: [("application_credential_id", "application_credential_name")],
    }[kind]
    if kind == CREDENTIAL and "application_credential_id" not in given:
        needs.append(("username", "user_id"))
    for names in (("auth_url",), *needs):
        if given.keys().isdisjoint(names):
            raise BadRequest(f"{place(names[0])}: {' or '.join(names)} is missing.")


def _is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        bare = not ("@" in parts.netloc or "?" in text or "#" in text or " " in text) and text.isprintable()
        return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and bare)
    except ValueError:
        return False


def _pem(bundle: str) -> str:
    """Returns a CA bundle as ASCII, which is all that `ssl` takes. Public bundles have comments in any script."""
    require_small(bundle, "CA bundle")
    return bundle.encode("ascii", "ignore").decode() or bundle
