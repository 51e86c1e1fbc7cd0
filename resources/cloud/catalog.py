"""Where each service is."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from resources.values import Values

# The major version that the types speak. Catalogs often leave it out of the address.
VERSIONS = {
    "alarming": "v2",
    "block-storage": "v3",
    "compute": "v2.1",
    "dns": "v2",
    "identity": "v3",
    "image": "v2",
    "load-balancer": "v2",
    "network": "v2.0",
}
_TODAYS_NAMES = {"volumev3": "block-storage", "block-store": "block-storage", "alarm": "alarming"}
_VERSION = re.compile(r"/v\d+(\.\d+)?(?=/|$)")


def versioned(service: str, url: str) -> str:
    url = url.rstrip("/")
    if service not in VERSIONS or _VERSION.search(urlsplit(url).path):
        return url
    return f"{url}/{VERSIONS[service]}"


def version_document(endpoint: str) -> str:
    """The address that tells an endpoint's microversions: the endpoint without its project id."""
    parts = urlsplit(endpoint)
    version = _VERSION.search(parts.path)
    return parts._replace(path=f"{parts.path[: version.end() if version else None]}/").geturl()


def endpoints(catalog: Iterable[Values], config: Values) -> dict[str, tuple[str, str]]:
    """Each service's address and region, for the configured interface and region."""
    interface = str(config.get("interface") or "public").removesuffix("URL")
    found: dict[str, tuple[str, str]] = {}
    for entry in catalog:
        service: str = _TODAYS_NAMES.get(entry["type"]) or entry["type"]
        override = config.get(f"{service.replace('-', '_')}_endpoint_override")
        for endpoint in entry.get("endpoints", ()):
            region = endpoint.get("region_id") or endpoint.get("region") or ""
            if endpoint["interface"] == interface and config.get("region_name") in (None, "", region):
                found.setdefault(service, (versioned(service, override or endpoint["url"]), region))
    if "sharev2" in found:  # Manila's older name, which stays too, as plug-ins may use it
        found.setdefault("shared-file-system", found["sharev2"])
    return found
