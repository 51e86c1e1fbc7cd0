"""The clouds that histories run on, and what each lets the oracle see behind the engine's back."""

import re
import time
import uuid
from collections import Counter, defaultdict
from functools import partial

from resources.cloud import OpenStack
from resources.cloud.lookup import KINDS
from resources.contract import NotFound
from resources.manila.base import MICROVERSION
from resources.manila.base import SERVICE as MANILA
from stacks.models import Project
from stacks.sandbox.control import BOOKKEEPING

_SEND = OpenStack._send  # as it is before the tests watch it for permits
LISTED = {
    **{kind: (row.service, row.path, row.plural) for kind, row in KINDS.items()},
    "server": ("compute", "/servers/detail", "servers"),
    "volume": ("block-storage", "/volumes/detail", "volumes"),
    "share": ("shared-file-system", "/shares/detail", "shares"),
    **{kind: ("key-manager", f"/v1/{kind}s", f"{kind}s") for kind in ("secret", "order")},
    "secret_container": ("key-manager", "/v1/containers", "containers"),
    "alarm": ("alarming", "/alarms", None),
    "container": ("object-store", "?format=json", None),
}
IDS = ("alarm_id", "order_ref", "container_ref", "secret_ref", "name")  # for a row that has no "id"
APART = {"alarming", "dns", "key-manager", "load-balancer", MANILA}  # only their own types make anything in these
HOLDERS = ("server", "volume", "zone", "container", "share", "secret", "image")
SAVED = {"image", "snapshot", "backup"}  # what a stack's snapshots keep
UNOWNED = ("project", "flavor", "volume_type", "loadbalancer_flavor", "segment", "keypair")
UNOWNED += ("qos_specs", "share_type", *(kind for kind, row in KINDS.items() if row.service == "identity"))
UNOWNED += ("loadbalancer_zone", "flavor_profile", "zone_profile", "metering_label")
# What differs between two stacks that are alike: times, counters, secrets, and what the cloud chooses.
CHOSEN = re.compile(
    r"(.*\.)?(_born|_moment|_given|_slot|_made_for|_pools|_span|_content|.*_at|created|updated|launched|(?!evaluate_)\w*timestamp|revision_number|version|serial|mac_address"
    r"|_message|_segment|_actions|_min_disk|_payload|fingerprint|public_key|user_data|hostname|ip_allocation|device|provider:segmentation_id|fault\..*)"
)
AS_IF_UNSET = {("name", "*"), ("_readonly", "False")}
POOL_END = re.compile(r"'(start|end)': '[^']*'")  # the cloud may choose such an address for anything
TOKEN = re.compile(r" ?\[anneal:[^]]*\]")
WORD = re.compile(
    r"\d{4}-\d\d-\d\dT[\d:.]+|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{32}|^1\d{9}$|\d+\.\d+\.\d+\.\d+|fd00:[0-9a-f:]+|\b(web|other)-\S+"
)


def kept_by_nova(project):
    """Returns the leftovers that are volumes which a server made for itself, and which outlived it."""
    return list(project.leftovers.filter(why__startswith="Its server made it"))


def ordered_keys(project):
    """Returns the leftovers that are keys, or their containers, which outlived the Barbican order that made them."""
    return list(project.leftovers.filter(why__startswith="Its order made it"))


class Outsider(OpenStack):
    """The client of somebody else in the tenant, who needs no permit and meets no fault rule."""

    def _send(self, service, method, url, headers, **request):
        return _SEND(self, service, method, url, {**headers, "X-Sandbox-Bypass-Faults": "yes"}, **request)


class Simulated:
    """A new tenant of the sandbox."""

    faulty = True
    suffix = "x1"

    def __init__(self, operator, admin):
        self.operator, tenant = operator, operator.tenant
        self.project = Project.objects.create(id=tenant, name=tenant, sandbox_admin=admin)
        self.client = Outsider(operator.admin_config if admin else operator.config)

    def close(self):
        self.operator.wipe()

    def settle(self):
        time.sleep(5 * self.operator.served.app.pace)
        self.things()

    def things(self):
        return self.operator.everything()

    def write(self):
        return self.operator.call("POST", "/control/contents")["contents"]

    def contents(self):
        return self.operator.call("GET", "/control/contents")["contents"]

    def picture(self, labels, template):
        """Returns every field of all that the tenant has, with paths in place of ids."""
        store, tenant = self.operator.served.app._store, self.operator.tenant
        kept = {leftover.physical_id for leftover in kept_by_nova(self.project)}
        kept |= {leftover.physical_id.rpartition("/")[2] for leftover in ordered_keys(self.project)}

        given = {word[0] for word in WORD.finditer(POOL_END.sub("", template))}

        def general(key, word):
            written = word[0] in given or ("allocation_pools" in key and repr(word[0]) in template)
            return labels.get(word[0]) or (word[0] if written else "*")

        facts = Counter()
        for kind in set(store.kinds()) - BOOKKEEPING:
            for doc in store.find(kind, project_id=tenant):
                if doc.get("_given") or doc["id"] in kept or (kind in SAVED and not doc.get("_imported")):
                    continue
                label = f"{kind} {labels.get(doc['id'], '')}".strip()
                fields = ((key, value) for key, value in _fields(doc) if not CHOSEN.fullmatch(key))
                texts = ((key, TOKEN.sub("", str(value))) for key, value in fields)
                told = ((key, WORD.sub(partial(general, key), text)) for key, text in texts if text)
                facts.update((label, *fact) for fact in told if fact not in AS_IF_UNSET)
        return facts

    def wiring(self, labels):
        return _wiring(_rows(self.client), labels)


class Real:
    """A tenant of a real cloud that nobody else uses. Nothing there is made to fail."""

    faulty = False

    def __init__(self, config):
        self.client, self.suffix = Outsider(config), uuid.uuid4().hex[:8]
        self.project = Project.objects.create(name=self.suffix, cloud=config, cloud_tenant=self.client.tenant)
        self.before = {row["id"] for rows in _rows(self.client).values() for row in rows}
        self.kinds = list(LISTED)

    def expect(self, services):
        """Spares the services that no design uses from being listed after every step. `things` still lists all."""
        self.kinds = [kind for kind, (service, *_) in LISTED.items() if service in services or service not in APART]

    def close(self):
        self.client.close()

    def settle(self):
        pass

    def things(self):
        found = {kind: sorted({row["id"] for row in rows} - self.before) for kind, rows in _rows(self.client).items()}
        return {kind: ids for kind, ids in found.items() if ids}

    def write(self):
        return self.contents()

    def contents(self):
        """No guest writes there, so a token is the holder's id and, for a disk, how often it was rebuilt."""
        rows = _rows(self.client, [kind for kind in HOLDERS if kind in self.kinds])
        rows["image"] = [row for row in rows["image"] if row["size"] and "instance_uuid" not in row]
        disks = [row["id"] for row in rows.pop("server") if row["image"] and row["OS-SRV-USG:launched_at"]]
        tokens = {row["id"]: row["id"] for listed in rows.values() for row in listed}
        tokens |= {server: f"{server} {self._rebuilds(server)}" for server in disks}
        return {holder: token for holder, token in tokens.items() if holder not in self.before}

    def _rebuilds(self, server):
        try:
            actions = self.client.call("compute", "GET", f"/servers/{server}/os-instance-actions")["instanceActions"]
        except NotFound:
            return None
        return sum(action["action"] == "rebuild" for action in actions)

    def wiring(self, labels):
        return _wiring(_rows(self.client, self.kinds), labels)


def _rows(client, kinds=LISTED):
    """Returns what the services list as the tenant's own, by kind."""
    found = {}
    for kind in kinds:
        service, path, key = LISTED[kind]
        extension = {"trunk": "trunk", "qos_policy": "qos"}.get(kind)
        if kind not in UNOWNED and client.supports(service, extension=extension):
            version = {"microversion": MICROVERSION if service == MANILA else None}  # for the id of a share's type
            rows = client.rows(service, path, key, **version) if key else client.call(service, "GET", path) or []
            rows = [{"id": next(filter(None, map(row.get, IDS)), None), **row} for row in rows]
            own = (row for row in rows if row.get("project_id", row.get("owner", client.tenant)) == client.tenant)
            found[kind] = [row for row in own if row.get("name") != "default"]
    return found


def _wiring(rows, labels):
    """Returns which of a stack's things each of them names, and in which field."""
    links = defaultdict(set)
    for row in (row for listed in rows.values() for row in listed if row["id"] in labels):
        for key, value in _fields(row):
            if value in labels and value != row["id"]:
                links[labels[row["id"]], key].add(labels[value])
    return dict(links)


def _fields(value, key=""):
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields(inner, f"{key}.{name}" if key else name)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, key)
    elif value not in (None, ""):
        yield key, value
