"""Things that a case needs and no type makes. Each takes the scene, yields a value, and then removes what it made."""

import base64
import socket
import uuid
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from tests.resources.nova.scenery import until

STORAGE, BALANCING = "block-storage", "load-balancer"


def own_project(scene):
    yield scene.bench.cloud.tenant


def other_project(scene):
    """For an admin: the project called demo."""
    yield scene.bench.cloud.lookup("project", "demo")[0].id


def own_user(scene):
    yield scene.bench.cloud.token_info().user_id


def found(kind, name):
    def find(scene):
        yield scene.bench.cloud.lookup(kind, name)[0].id

    return find


def new_uuid(scene):
    yield str(uuid.uuid4())


def compute_host(scene):
    yield scene.bench.cloud.rows("compute", "/os-services", "services", {"binary": "nova-compute"})[0]["host"]


def share_snapshot(scene):
    """A snapshot of the given `share`."""
    cloud, files, share = scene.bench.cloud, "shared-file-system", {"share_id": scene.given["share"].id}
    made = cloud.call(files, "POST", "/snapshots", {"snapshot": share})["snapshot"]["id"]
    until(
        lambda: [row["status"] for row in cloud.rows(files, "/snapshots/detail", "snapshots", share)] == ["available"]
    )
    yield made
    cloud.call(files, "DELETE", f"/snapshots/{made}")
    until(lambda: not cloud.rows(files, "/snapshots", "snapshots", share))


def agent(agent_type):
    def find(scene):
        yield scene.bench.cloud.rows("network", "/agents", "agents", {"agent_type": agent_type})[0]["id"]

    return find


def segment(scene):
    """The first segment of the given `net`."""
    yield scene.bench.cloud.rows("network", "/segments", "segments", {"network_id": scene.given["net"].id})[0]["id"]


def copy_of_volume(kind):
    """A "snapshot" or a "backup" of the given `volume`."""

    def make(scene):
        cloud, volume = scene.bench.cloud, scene.given["volume"].id
        made = cloud.call(STORAGE, "POST", f"/{kind}s", {kind: {"volume_id": volume}})[kind]["id"]

        def status():
            return [row["status"] for row in cloud.rows(STORAGE, f"/{kind}s/detail", f"{kind}s") if row["id"] == made]

        until(lambda: status() == ["available"])
        yield made
        cloud.call(STORAGE, "DELETE", f"/{kind}s/{made}")
        until(lambda: not status())

    return make


def name_server(scene):
    """A port of our own on loopback, where nothing answers. Designate calls whatever a zone names as its primary."""
    with socket.socket() as stream, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        stream.bind(("127.0.0.1", 0))
        datagrams.bind(stream.getsockname())
        yield f"127.0.0.1:{stream.getsockname()[1]}"


def balancer_flavor(scene):
    yield from _profiled(scene, "flavor", "id", '{"loadbalancer_topology": "SINGLE"}')


def balancer_zone(scene):
    yield from _profiled(scene, "availability_zone", "name", '{"compute_zone": "nova"}')


def _profiled(scene, kind, key, data):
    """One of Octavia's flavors or zones, with its profile."""
    cloud, path = scene.bench.cloud, f"/lbaas/{kind.replace('_', '')}"
    name, profile = f"contract-{scene.suffix}", "flavorprofile" if kind == "flavor" else f"{kind}_profile"
    body = {profile: {"name": name, "provider_name": "amphora", f"{kind}_data": data}}
    profile_id = cloud.call(BALANCING, "POST", f"{path}profiles", body)[profile]["id"]
    made = cloud.call(BALANCING, "POST", f"{path}s", {kind: {"name": name, f"{kind}_profile_id": profile_id}})[kind][
        key
    ]
    yield made
    cloud.call(BALANCING, "DELETE", f"{path}s/{made}")
    cloud.call(BALANCING, "DELETE", f"{path}profiles/{profile_id}")


def certificate(scene):
    """The URL of a certificate in Barbican. On a cloud without one it is made up."""
    cloud = scene.bench.cloud
    if not cloud.supports("key-manager"):
        yield f"https://keys.invalid/v1/secrets/{uuid.uuid4()}"
        return
    secret = {"payload_content_type": "application/octet-stream", "payload_content_encoding": "base64"}
    url = cloud.call("key-manager", "POST", "/v1/secrets", secret | {"payload": _bundle()})["secret_ref"]
    yield url
    cloud.call("key-manager", "DELETE", f"/v1/secrets/{url.rpartition('/')[2]}")


def _bundle():
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=shop.example.org")
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    signed = unsigned.sign(key, hashes.SHA256())
    bundle = pkcs12.serialize_key_and_certificates(b"shop", key, signed, None, serialization.NoEncryption())
    return base64.b64encode(bundle).decode()
