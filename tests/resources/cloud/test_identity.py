import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from resources.cloud import TokenInfo
from resources.contract import Failure, Unreachable
from tests.resources.cloud.conftest import PROJECT


def test_it_signs_in_on_first_use(stub):
    cloud = stub.client()
    assert not stub.sign_ins
    assert cloud.token_info() == TokenInfo(PROJECT, "p", "u1", "u", frozenset({"member"}))
    assert cloud.services() == {"network", "compute", "block-storage", "image", "identity"}
    assert (cloud.tenant, cloud.region, len(stub.sign_ins)) == (PROJECT, "One", 1)
    assert stub.sign_ins[0].body["auth"]["scope"] == {"project": {"name": "p", "domain": {"id": "d"}}}


def test_an_expired_token_is_renewed_before_the_call(stub):
    cloud, stub.token_life = stub.client(), 0
    cloud.token_info()
    stub.token_life = 3600
    cloud.call("network", "GET", "/ports")
    assert [call.headers["X-Auth-Token"] for call in stub.calls] == ["token-2"]


def test_a_revoked_token_is_replaced_once(stub):
    stub.script = [(401, ""), (201, {}), (401, "")]
    cloud = stub.client()
    assert cloud.call("network", "POST", "/ports", {}) == {}
    with pytest.raises(Unreachable):
        cloud.call("network", "POST", "/ports", {})
    assert [call.headers["X-Auth-Token"] for call in stub.calls] == ["token-1", "token-2", "token-2", "token-3"]


@pytest.mark.parametrize("status", [401, 404, 503])
def test_a_refused_sign_in_is_unreachable_and_is_tried_afresh_later(stub, status):
    cloud, stub.sign_in_answer = stub.client(), (status, {"error": {"message": "No."}})
    with pytest.raises(Unreachable, match="Could not sign in") as caught:
        cloud.call("network", "GET", "/ports/1")
    assert "hunter2" not in str(caught.value)
    stub.sign_in_answer = None
    assert cloud.tenant == PROJECT


def test_an_application_credential_needs_no_auth_type(stub):
    auth = {"auth_url": f"{stub.url}/v3/", "application_credential_id": "i", "application_credential_secret": "s"}
    stub.client({"auth": auth}).token_info()
    assert stub.sign_ins[0].body["auth"]["identity"]["methods"] == ["application_credential"]


@pytest.mark.parametrize(
    ("config", "path"),
    [({"region_name": "Two"}, "/two/glance/v2/images"), ({"interface": "internal"}, "/inside/glance/v2/images")],
)
def test_region_and_interface_choose_the_endpoint(stub, config, path):
    stub.client(config).call("image", "GET", "/images")
    assert stub.calls[0].path == path


def test_the_machines_environment_is_ignored(stub, serve, monkeypatch):
    bystander = serve()
    for name in ("http_proxy", "HTTP_PROXY", "OS_AUTH_URL"):
        monkeypatch.setenv(name, bystander.url)
    for name, value in {"no_proxy": "", "NO_PROXY": "", "OS_REGION_NAME": "Two"}.items():
        monkeypatch.setenv(name, value)
    stub.client().call("network", "GET", "/ports")
    assert [call.path for call in stub.calls] == ["/net/v2.0/ports"]
    assert not bystander.calls + bystander.sign_ins


def certificate(path):
    """Writes a self-signed certificate for loopback with its key, and returns the certificate alone."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    pem = builder.add_extension(address, False).sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    formats = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(pem + key.private_bytes(*formats))
    return pem.decode()


def test_a_failed_connection_is_told_in_plain_words(serve):
    stub = serve()
    with pytest.raises(Unreachable, match=r"cloud: no TLS connection could be made, so it may not serve https\.$"):
        stub.client({"auth": {"auth_url": stub.url.replace("http:", "https:"), "token": "t"}}).token_info()


def test_a_private_authority_is_trusted_only_when_its_bundle_is_given(serve, tmp_path):
    ours, theirs = certificate(tmp_path / "ours.pem"), certificate(tmp_path / "theirs.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ours.pem")
    stub = serve(tls)

    for config in ({}, {"cacert_pem": theirs}):
        with pytest.raises(Unreachable, match=r"not trusted \(self.signed certificate\).* CA bundle"):
            stub.client(config).token_info()
    assert not stub.sign_ins
    assert stub.client({"cacert_pem": ours}).call("network", "GET", "/ports") == {}
    with pytest.raises(Failure, match=r"^The CA bundle holds no certificate[^:]*$"):
        stub.client({"cacert_pem": "not a certificate"})
