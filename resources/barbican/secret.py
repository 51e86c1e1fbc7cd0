"""OS::Barbican::Secret."""

import base64
from collections.abc import Iterable, Iterator

from resources.barbican import base
from resources.barbican.base import ABOUT_A_KEY, BYTES, STATUS, TEXT, BarbicanObject
from resources.contract import Context, Effect, Impact, Thing
from resources.nova.api import refusing
from resources.rest import SHOW
from resources.schema import Attribute, Flaw, Text
from resources.values import Values, has_unknown

_KINDS = ("symmetric", "public", "private", "certificate", "passphrase", "opaque")


class Secret(BarbicanObject):
    """A password, a key or a certificate that Barbican keeps. `get_resource` gives its URL."""

    type_name = "OS::Barbican::Secret"
    kind = collection = "secret"
    holds_data = True
    properties = {
        **ABOUT_A_KEY,
        "payload": Text(doc="The secret itself. Barbican drops white space at its ends.", secret=True),
        "payload_content_type": Text(doc="What the payload is. By default text.", allowed=(TEXT, BYTES)),
        "payload_content_encoding": Text(doc="How a payload of bytes is written.", allowed=("base64",)),
        "secret_type": Text(doc="What kind of secret it is.", default="opaque", allowed=_KINDS),
    }
    attributes = {
        "status": STATUS,
        "decrypted_payload": Attribute("The payload; in base64 unless it is UTF-8.", secret=True, volatile=True),
        "show": SHOW,
    }

    def check(self, written: Values) -> Iterator[Flaw]:
        media, payload = written.get("payload_content_type"), written.get("payload")
        if media and not payload:
            yield Flaw(("payload_content_type",), "needs a payload")
        elif not has_unknown(media) and (media == BYTES) != ("payload_content_encoding" in written):
            yield Flaw(("payload_content_encoding",), f"must be given if, and only if, the content type is {BYTES}")
        elif media == BYTES and not has_unknown(payload):
            try:
                _stored(written)
            except ValueError:
                yield Flaw(("payload",), "is not base64")

    def body(self, ctx: Context, values: Values) -> Values:
        given = {name: value for name, value in values.items() if value}
        return {"name": ctx.name, **({"payload_content_type": TEXT} if "payload" in given else {}), **given}

    def find(self, ctx: Context, values: Values) -> list[str]:
        """Names may repeat, so one that somebody else has made meanwhile is told by its payload."""
        found = []
        for ref in super().find(ctx, values):
            with refusing(403, 404):
                if base.payload_of(ctx, base.call(ctx, "GET", "secret", ref)) == _stored(values):
                    found.append(ref)
        return found

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        row = self.get(ctx, thing)
        asked = {name: base.as_text(base.payload_of(ctx, row)) for name in names & {"decrypted_payload"}}
        return {**self.exposed(row), **asked}

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        for row in base.containers_with(ctx, thing.physical_id):
            detail = f"it leaves the container {row['name'] or row['container_ref']}"
            yield Effect(Impact.REACHES, detail, row["container_ref"], "secret container")
        yield from base.on_consumers(ctx, "secret", thing.physical_id)


def _stored(values: Values) -> bytes | None:
    """Return the payload as Barbican keeps it."""
    if not (payload := values.get("payload", "").strip()):
        return None
    return base64.b64decode(payload) if "payload_content_encoding" in values else str(payload).encode()
