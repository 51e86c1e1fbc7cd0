"""The URLs that guests are given. Each is signed for one record and one purpose."""

from dataclasses import dataclass

from django.conf import settings
from django.core import signing

from resources.values import SecretText


@dataclass(frozen=True, slots=True)
class GuestUrls:
    record_id: str

    def signal(self) -> str:
        return self._url("signal")

    def metadata(self) -> str:
        return self._url("metadata")

    def _url(self, purpose: str) -> str:
        return SecretText(f"{public_url()}/guest/{purpose}/{_signer(purpose).sign(self.record_id)}")


def public_url() -> str:
    """Where clients and guests reach Anneal: as configured, or else where `up` last served it."""
    noted = settings.ANNEAL_HOME / "anneal.url"
    return str(settings.ANNEAL_URL or (noted.read_text().strip() if noted.exists() else "http://127.0.0.1:8004"))


def record_id_in(credential: str, purpose: str) -> str:
    """Empty if the credential is not genuine."""
    try:
        return _signer(purpose).unsign(credential)
    except signing.BadSignature:
        return ""


def _signer(purpose: str) -> signing.Signer:
    return signing.Signer(key=settings.ANNEAL_GUEST_KEY, fallback_keys=[], salt=f"guest-{purpose}", sep=".")
