"""The HTTP session. Only the cloud's own entry configures it: no proxy, netrc or CA from the environment."""

import ssl
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from resources.contract import Failure
from resources.values import Values


class _OwnAuthorities(HTTPAdapter):
    """Trusts the given certificates and no others."""

    def __init__(self, pem: str, sockets: int) -> None:
        try:
            self._trust = ssl.create_default_context(cadata=pem)
        except (ssl.SSLError, TypeError):
            raise Failure("The CA bundle holds no certificate in PEM form.") from None
        super().__init__(pool_maxsize=sockets)

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, ssl_context=self._trust, **kwargs)

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """Do nothing, because the inherited method would add the public authorities."""


def http_session(config: Values, sockets: int) -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    session.headers.update({"Accept": "application/json", "User-Agent": "anneal"})
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=sockets))
    if str(config.get("verify")).lower() == "false" or str(config.get("insecure")).lower() == "true":
        session.verify = False
    elif config.get("cacert_pem"):
        session.mount("https://", _OwnAuthorities(config["cacert_pem"], sockets))
    elif config.get("cacert"):
        session.verify = config["cacert"]
    if config.get("cert"):
        session.cert = (config["cert"], config["key"]) if config.get("key") else config["cert"]
    return session
