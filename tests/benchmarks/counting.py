"""Counts the requests that reach a cloud's services, whoever makes them.

Relays on loopback stand before the services, and are entered in the catalog as a region of their own. The services'
calls to each other are not counted.
"""

import re
import select
import socket
import socketserver
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

from stacks.sandbox.core.checks import UUID

REGION = "anneal-counted"
COUNTED = ("compute", "network", "image", "block-storage")
# A Neutron that is given no region may send its events to Nova through this one.
REQUEST_LINE = re.compile(rb"([A-Z]+) (?!\S*/os-server-external-events)(/[^ ?]*)\S* HTTP/1\.1\r\n")


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 256

    def __init__(self, service, url, seen):
        super().__init__(("127.0.0.1", 0), None)
        self.service, self.behind, self.seen = service, urlsplit(url), seen
        assert self.behind.scheme == "http", f"Requests to {url} are encrypted, and cannot be counted."
        self.url = self.behind._replace(netloc=f"127.0.0.1:{self.server_address[1]}").geturl()

    def finish_request(self, client, _):
        with socket.create_connection((self.behind.hostname, self.behind.port or 80)) as server, suppress(OSError):
            other = {client: server, server: client}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (sender := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                if sender is client and (line := REQUEST_LINE.match(data)):
                    self.seen.append(f"{self.service} {line[1].decode()} {UUID.sub('ID', line[2].decode())}")
                other[sender].sendall(data)


class Count:
    def __init__(self):
        self.seen = []

    def take(self):
        """Returns the counts of requests since the last call, and resets them."""
        taken = Counter(self.seen)
        self.seen.clear()
        return taken


@contextmanager
def counted_region(admin):
    """Adds a region of counting relays for as long as it is open. `admin` must be allowed to change the catalog."""
    identity, count = admin.identity, Count()
    types = {service.id: service.type for service in identity.services()}
    public = [e for e in identity.endpoints(interface="public") if e.region_id == admin.config.get_region_name()]
    with ExitStack() as undo:
        undo.callback(identity.delete_region, identity.create_region(id=REGION))
        for endpoint in public:
            service, url = types[endpoint.service_id], endpoint.url
            if service in COUNTED:
                relay = undo.enter_context(Relay(service, url, count.seen))
                threading.Thread(target=relay.serve_forever, daemon=True).start()
                undo.callback(relay.shutdown)
                url = relay.url
            copy = {"service_id": endpoint.service_id, "interface": "public", "url": url, "region_id": REGION}
            undo.callback(identity.delete_endpoint, identity.create_endpoint(**copy))
        yield count
