"""Barbican's three containers. Deleting one keeps its secrets."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from resources.barbican import base
from resources.barbican.base import NAME, STATUS, BarbicanObject
from resources.contract import Context, Effect, Thing
from resources.nova.api import refusing
from resources.rest import SHOW
from resources.schema import Attribute, Flaw, Formatted, ListOf, Map, Text
from resources.values import Values, has_unknown


def _secret(what: str, required: bool = False) -> Formatted:
    return Formatted(doc=f"The URL of the secret that has {what}.", required=required)


class Container(BarbicanObject):
    kind, collection = "secret container", "container"
    form: ClassVar[str]  # what Barbican calls the container's type
    attributes = {
        "status": STATUS,
        "container_ref": Attribute("Its URL."),
        "secret_refs": Attribute("The URL of each of its secrets, by name.", heat_type="map"),
        "consumers": Attribute("Those who have registered as its users.", heat_type="list", volatile=True),
        "show": SHOW,
    }

    def entries(self, values: Values) -> list[tuple[str, str]]:
        """Return the name and the URL of each secret."""
        return [(name.removesuffix("_ref"), ref) for name, ref in values.items() if name.endswith("_ref")]

    def check(self, written: Values) -> Iterator[Flaw]:
        refs = [ref for _, ref in self.entries(written) if not has_unknown(ref)]
        if len(set(refs)) < len(refs):
            yield Flaw((), "names one secret twice")

    def body(self, ctx: Context, values: Values) -> Values:
        refs = [{"name": name, "secret_ref": ref} for name, ref in self.entries(values)]
        return {"type": self.form, "name": values.get("name") or ctx.name, "secret_refs": refs}

    def exposed(self, row: Values) -> Values:
        return {**super().exposed(row), "secret_refs": base.secrets_in(row)}

    def find(self, ctx: Context, values: Values) -> list[str]:
        """Names may repeat, so one that somebody else has made meanwhile is told by its secrets."""
        found = []
        for ref in super().find(ctx, values):
            with refusing(403, 404):
                if _uuids(base.secrets_in(base.call(ctx, "GET", "container", ref)).items()) == self._wanted(values):
                    found.append(ref)
        return found

    def problem(self, ctx: Context, row: Values, recorded: Values) -> str:
        """A secret that is deleted leaves its containers, and cannot be put back in."""
        gone = sorted(name for name, _ in self._wanted(recorded) - _uuids(base.secrets_in(row).items()))
        return f"It no longer has the secret {gone[0]}." if gone else super().problem(ctx, row, recorded)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return base.on_consumers(ctx, "container", thing.physical_id)

    def _wanted(self, values: Values) -> set[tuple[str, str]]:
        return _uuids(self.entries(values))


def _uuids(entries: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    return {(name, base.uuid_of(ref)) for name, ref in entries}


class GenericContainer(Container):
    """Any secrets, each under a name. `get_resource` gives its URL."""

    type_name = "OS::Barbican::GenericContainer"
    form = "generic"
    properties = {
        "name": NAME,
        "secrets": ListOf(
            Map({"name": Text(doc="Its name in the container.", required=True), "ref": _secret("it", required=True)}),
            doc="Its secrets.",
            ordered=False,
        ),
    }

    def entries(self, values: Values) -> list[tuple[str, str]]:
        listed = values["secrets"] if isinstance(values.get("secrets"), list) else []
        return [(entry["name"], entry["ref"]) for entry in listed if isinstance(entry, dict)]


class CertificateContainer(Container):
    """A certificate with its key, as a listener takes it. `get_resource` gives its URL."""

    type_name = "OS::Barbican::CertificateContainer"
    form = "certificate"
    properties = {
        "name": NAME,
        "certificate_ref": _secret("the certificate"),
        "private_key_ref": _secret("the private key"),
        "private_key_passphrase_ref": _secret("the private key's passphrase"),
        "intermediates_ref": _secret("the intermediate certificates"),
    }


class RSAContainer(Container):
    """A pair of RSA keys. `get_resource` gives its URL."""

    type_name = "OS::Barbican::RSAContainer"
    form = "rsa"
    properties = {
        "name": NAME,
        "public_key_ref": _secret("the public key"),
        "private_key_ref": _secret("the private key"),
        "private_key_passphrase_ref": _secret("the private key's passphrase"),
    }
