"""Key pairs. In Nova they are a user's; here they are the tenant's, as everyone in it shares the same stacks."""

import base64
import hashlib
import re

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call, Refusal, Reply, timestamp
from stacks.sandbox.core.checks import Fields, Since, one_of, read, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.nova.base import QUOTAS, api

FIELDS: Fields = {
    "name": text(255, 1),
    "public_key": text(16384),
    "type": Since(2, one_of("ssh", "x509")),
    "user_id": Since(10, text()),
}


def key_id(call: Call, name: str, user: str = "") -> str:
    if user and user != call.caller.user:
        call.require_admin("os_compute_api:os-keypairs")
    return f"{name}/{call.tenant if user in ('', call.caller.user) else user}"


def _get(call: Call, name: str) -> Doc:
    if not (keypair := call.store.get("keypair", key_id(call, name, call.param("user_id")))):
        raise Refusal(404, f"Keypair {name} not found for user {call.caller.user}")
    return keypair


def _view(call: Call, keypair: Doc, *more: str) -> Doc:
    return {name: keypair[name] for name in ("name", "public_key", "fingerprint", *["type"] * call.since(2), *more)}


def _generate() -> tuple[str, str]:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.PrivateFormat.TraditionalOpenSSL
    private = key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption())
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return f"{public.decode()} Generated-by-Nova", private.decode()


def _fingerprint(public_key: str, kind: str) -> str:
    try:
        if kind == "x509":
            from cryptography import x509  # slow to import, and seldom needed

            certificate = x509.load_pem_x509_certificate(public_key.encode()).public_bytes(serialization.Encoding.DER)
            return hashlib.sha1(certificate, usedforsecurity=False).digest().hex(":")
        serialization.load_ssh_public_key(public_key.encode())
        return hashlib.md5(base64.b64decode(public_key.split()[1]), usedforsecurity=False).digest().hex(":")
    except (ValueError, UnsupportedAlgorithm):
        raise Refusal(400, "Keypair data is invalid: failed to generate fingerprint") from None


@api.route("POST", "/os-keypairs")
def create(call: Call) -> Reply:
    given = read(call, "keypair", FIELDS, ["name", "public_key"] if call.since(92) else ["name"])
    name, kind = given["name"], given.get("type", "ssh")
    if not re.fullmatch(r"[A-Za-z0-9_\- @.]+" if call.since(92) else r"[A-Za-z0-9_\- ]+", name):
        raise Refusal(400, "Keypair data is invalid: Keypair name contains unsafe characters")
    if QUOTAS.exceeded(call.store, call.tenant, key_pairs=1):
        raise Refusal(403, "Quota exceeded, too many key pairs.")
    if call.store.get("keypair", id := key_id(call, name, given.get("user_id", ""))):
        raise Refusal(409, f"Key pair '{name}' already exists.")
    public_key, private_key = (given["public_key"], "") if "public_key" in given else _generate()
    keypair = {"id": id, "project_id": id.partition("/")[2], "name": name, "type": kind, "public_key": public_key}
    keypair |= {"fingerprint": _fingerprint(public_key, kind), "user_id": given.get("user_id", call.caller.user)}
    call.store.put("keypair", keypair | {"created_at": timestamp(suffix=".000000")})
    shown = _view(call, keypair, "user_id") | ({"private_key": private_key} if private_key else {})
    return Reply(201 if call.since(2) else 200, {"keypair": shown})


@api.route("GET", "/os-keypairs")
def index(call: Call) -> Doc:
    tenant = key_id(call, "", call.param("user_id")).removeprefix("/")
    keypairs = sorted(call.store.find("keypair", project_id=tenant), key=lambda keypair: keypair["name"])
    return paging.page(call, "keypairs", keypairs, lambda call, keypair: {"keypair": _view(call, keypair)}, "name")


@api.route("GET", "/os-keypairs/{name}")
def show(call: Call, name: str) -> Doc:
    return {"keypair": _view(call, _get(call, name), "user_id", "created_at") | {"deleted": False, "updated_at": None}}


@api.route("DELETE", "/os-keypairs/{name}")
def delete(call: Call, name: str) -> Reply:
    call.store.delete("keypair", _get(call, name)["id"])
    return Reply(204 if call.since(2) else 202)
