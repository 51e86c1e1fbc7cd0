"""Shows a new secret once, on the page after a redirect, so that reloading neither shows it again nor makes another."""

from typing import Any

from django.http import HttpRequest

from stacks.models.encrypted import decrypt, encrypt


def keep_for(request: HttpRequest, address: str, **context: str) -> None:
    """Keeps context for the next view of a page, encrypted, in the session."""
    request.session[f"once {address}"] = encrypt(context).hex()


def take_kept(request: HttpRequest) -> dict[str, Any]:
    """Returns the context that was kept for this page, and forgets it."""
    kept = request.session.pop(f"once {request.path}", "")
    return dict(decrypt(bytes.fromhex(kept))) if kept else {}
