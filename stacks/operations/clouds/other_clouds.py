"""Reaches a cloud whose credentials a template names. Only the hosts in ANNEAL_ALLOWED_URL_HOSTS are contacted."""

import functools
import json

from resources.cloud import OpenStack
from resources.contract import Failure
from resources.contract.orchestration import OtherCloud
from resources.values import Values
from stacks.operations.clouds.entries import AUTH, FORMER_NAMES, SECRETS, Extras, NeedsPassword, entry_from
from stacks.operations.errors import BadRequest
from stacks.operations.templates.fetching import allowed_url

PLACE = "The secret that credential_secret_id names"
SETTINGS = frozenset({*(name for names in AUTH.values() for name in names), *SECRETS.values(), *FORMER_NAMES})


class _Confined(OpenStack):
    """A cloud whose catalog is not trusted: each address in it is checked whenever it is used."""

    def endpoint(self, service: str) -> str:
        return _allowed(super().endpoint(service))


def other_cloud(other: OtherCloud, region: str) -> OpenStack:
    """Sign in, and return the cloud. Raises `Failure` unless the region has an orchestration service."""
    entry = _entry(other, region)
    _allowed(entry["auth"]["auth_url"])
    cloud = _connection(json.dumps(entry, sort_keys=True))
    if "orchestration" not in cloud.services():
        raise Failure(f'The other cloud has no orchestration service in region "{region}". Set context.region_name.')
    return cloud


def _entry(other: OtherCloud, region: str) -> Values:
    """Return the secret as an entry of clouds.yaml. No message quotes it, and nothing in it can name a file."""
    try:
        credential = json.loads(other.credential)
        written = {name: value for name, value in credential["auth"].items() if name in SETTINGS and value is not None}
        written["auth_type"] = credential["auth_type"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Failure(f'{PLACE} must be JSON such as {{"auth_type": "v3password", "auth": {{...}}}}.') from None
    if wrong := [name for name, value in written.items() if not isinstance(value, str)]:
        raise Failure(f"{PLACE}: {wrong[0]} must be text.")
    extras = Extras(region=region, ca_bundle="" if other.insecure else other.ca_cert)
    try:
        return entry_from({**written, "insecure": str(other.insecure)}, extras, lambda _: PLACE)
    except NeedsPassword:
        raise Failure(f"{PLACE}: {' or '.join(SECRETS.values())} is missing.") from None
    except BadRequest as refusal:
        raise Failure(str(refusal)) from None


def _allowed(url: str) -> str:
    try:
        allowed_url(url)
    except BadRequest as refusal:
        raise Failure(str(refusal)) from None
    return url


@functools.lru_cache(maxsize=64)
def _connection(entry: str) -> OpenStack:
    return _Confined(json.loads(entry))
