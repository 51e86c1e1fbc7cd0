"""OS::Barbican::Order."""

from collections.abc import Iterator
from contextlib import suppress

from resources.barbican import base
from resources.barbican.base import ABOUT_A_KEY, BYTES, STATUS, BarbicanObject
from resources.contract import Context, Done, LeftBehind, NotFound, NotYet, Thing
from resources.rest import SHOW
from resources.schema import Attribute, Flaw, Text
from resources.values import Values

_NO_CERTIFICATES = "Barbican no longer issues certificates"
_FOR_CERTIFICATES = ("request_type", "subject_dn", "source_container_ref", "ca_id", "profile", "request_data")
_PAYLOADS = frozenset({"public_key", "private_key", "certificate", "intermediates"})
_TOKEN = "anneal_token"  # in the order's `meta`, which Barbican keeps whole


class Order(BarbicanObject):
    """Has Barbican make a key, or a pair of keys in a container.

    The keys outlive it, as something may have been encrypted with them. They are then listed as leftovers.
    """

    type_name = "OS::Barbican::Order"
    kind = collection = "order"
    holds_data = lists_losses = True  # another order would make other keys, and yet its delete loses none
    properties = {
        "type": Text(doc="One key, or a pair.", required=True, allowed=("key", "asymmetric", "certificate")),
        **ABOUT_A_KEY,
        "payload_content_type": Text(doc=f"What the key is. Barbican takes only {BYTES}."),
        "pass_phrase": Text(doc="Encrypts the private key of a pair.", secret=True),
        **{name: Text(unsupported=_NO_CERTIFICATES) for name in _FOR_CERTIFICATES},
    }
    attributes = {
        "status": STATUS,
        "order_ref": Attribute("Its URL."),
        "secret_ref": Attribute("The URL of the key."),
        "container_ref": Attribute("The URL of the container that has the pair."),
        **{
            name: Attribute(f"The {name.replace('_', ' ')} in that container, if any.", secret=True, volatile=True)
            for name in ("private_key", "certificate", "intermediates")
        },
        "public_key": Attribute("The public key of the pair.", volatile=True),
        "show": SHOW,
    }

    def check(self, written: Values) -> Iterator[Flaw]:
        if written["type"] == "certificate":
            yield Flaw(("type",), f"is not supported: {_NO_CERTIFICATES}")
            return
        yield from (Flaw((name,), "is required") for name in ("algorithm", "bit_length") if name not in written)
        if written["type"] == "key" and written.get("pass_phrase"):
            yield Flaw(("pass_phrase",), "needs the type asymmetric")

    def body(self, ctx: Context, values: Values) -> Values:
        given = {name.replace("pass_", "pass"): value for name, value in values.items() if value and name != "type"}
        return {"type": values["type"], "meta": {"name": ctx.name, **given, _TOKEN: ctx.token}}

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return NotYet("ordering", seconds=0, physical_id=self.make(ctx, values))

    def find(self, ctx: Context, values: Values) -> list[str]:
        return [row["order_ref"] for row in base.rows(ctx, "order") if row["meta"].get(_TOKEN) == ctx.token]

    def exposed(self, row: Values) -> Values:
        meta = {name: value for name, value in row["meta"].items() if name not in (_TOKEN, "passphrase", "pass_phrase")}
        return {name: value for name, value in super().exposed({**row, "meta": meta}).items() if name not in _PAYLOADS}

    def problem(self, ctx: Context, row: Values, recorded: Values) -> str:
        if row["status"] != "ACTIVE":
            return super().problem(ctx, row, recorded)
        needed = {"key"} if row["type"] == "key" else {"public_key", "private_key"}
        return "" if needed <= _keys(ctx, row).keys() else "A key that it made has expired or was deleted."

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        row = self.get(ctx, thing)
        keys = _keys(ctx, row)
        asked = {name: base.call(ctx, "GET", "secret", keys[name]) for name in names & _PAYLOADS & keys.keys()}
        return {**self.exposed(row), **{name: base.as_text(base.payload_of(ctx, key)) for name, key in asked.items()}}

    def remove(self, ctx: Context, thing: Thing) -> None:
        """If the order is gone already, as after a lost reply, the record tells what it made."""
        row = thing.attributes.get("show", {})
        with suppress(NotFound):
            row = self.get(ctx, thing)
        parts = dict.fromkeys(_keys(ctx, row).values(), "OS::Barbican::Secret")
        if parts and row.get("container_ref"):
            parts[row["container_ref"]] = "OS::Barbican::RSAContainer"
        with suppress(NotFound):
            super().remove(ctx, thing)
        if parts:
            raise LeftBehind("Its order made it, and is gone. Something may be encrypted with the key.", parts=parts)


def _keys(ctx: Context, order: Values) -> dict[str, str]:
    """Return the URL of each secret that the order made and that still exists, by what it is."""
    with suppress(NotFound):
        if ref := order.get("container_ref"):
            return base.secrets_in(base.call(ctx, "GET", "container", ref))
        if ref := order.get("secret_ref"):
            return {"key": base.call(ctx, "GET", "secret", ref)["secret_ref"]}
    return {}
