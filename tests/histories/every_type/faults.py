"""What goes wrong in a history on the sandbox."""

from stacks.engine.state.declarations import declaration_of

PAGE = "<html><body><h1>Down for maintenance</h1></body></html>"
# These leave every thing as sound as it was.
HARMLESS = [
    {"status": 403},
    {"status": 409},
    {"status": 503},
    {"effect": "lose_reply"},
    {"effect": "gateway", "status": 404},
    {"effect": "gateway", "status": 404, "body": PAGE},
    {"effect": "gateway", "status": 200, "body": PAGE},
    {"effect": "gateway", "status": 200, "body": '{"status": "maintenance"}'},
    {"effect": "gateway", "status": 502, "body": PAGE},
]
HARMFUL = [{"effect": "error"}, {"effect": "stall"}]
BROKEN = {"server": "ERROR", "volume": "error", "loadbalancer": "ERROR", "pool": "ERROR", "port": "ERROR"}
SLOW = {"server": "/servers", "volume": "/volumes", "loadbalancer": "/lbaas/loadbalancers", "zone": "/zones"}


def is_harmless(rule):
    return any(harmless.items() <= rule.items() for harmless in HARMLESS)


def can_break(record):
    return declaration_of(record).kind in BROKEN


class Faults:
    """Fault rules and broken things. Once they stop, only what is stuck for good remains."""

    def __init__(self, operator):
        self.operator = operator
        self.rules, self.lasting, self.shelved = [], [], []
        self.ever = False  # whether the cloud has had a fault; shelving a server is none

    def add(self, chance):
        """Adds a rule, and returns it."""
        rule = chance.choice(HARMLESS + HARMFUL * 2)
        methods = ["POST", "POST", "PUT", "DELETE", "DELETE", *["*", "GET"] * (rule in HARMLESS)]
        rule = {"method": chance.choice(methods), "after": chance.choice([0, 0, 0, 1, 2, 4]), **rule}
        rule["count"] = chance.choice([1, 2, None, None])
        self.put(path="*", **rule)
        return rule

    def put(self, *rule, **options):
        self.rules.append(self.operator.fault(*rule, **options))
        self.ever = True

    def stick(self, kinds, chance):
        """Keeps the next thing of one of these kinds from ever being finished. Returns the kind, if one is slow."""
        if not (slow := sorted(SLOW.keys() & kinds)):
            return None
        self.ever = True
        self.lasting.append(self.operator.fault("POST", SLOW[kind := chance.choice(slow)], "stall", count=1))
        return kind

    def stuck(self):
        store = self.operator.served.app._store
        return {timer["thing"] for rule in self.lasting for timer in store.find("stalled", rule=rule)}

    def break_thing(self, record):
        self.ever = True
        status = BROKEN.get(kind := declaration_of(record).kind, "ERROR")
        self.operator.request("PUT", f"/control/things/{kind}/{record.physical_id}", {kind: {"status": status}})

    def shelve(self, record):
        self.shelved.append(path := self.operator.path("server", record.physical_id))
        self.operator.request("POST", f"{path}/action", {"shelve": None})

    def stop(self):
        for rule in self.operator.faults():
            if not (rule["id"] in self.lasting and rule["fired"]):
                self.operator.call("DELETE", f"/control/faults/{rule['id']}")
        self.rules = []

    def unstick(self):
        self.operator.clear_faults()

    def mend_data(self):
        """Does what only the cloud's operator can: mends what holds data, which no advice may throw away."""
        things = self.operator.call("GET", "/control/things")["things"]
        for thing in things.get("volume", ()):
            if thing["status"].startswith("error"):
                attached = self.operator.get("volume", thing["id"])["attachments"]
                self.operator.tamper("volume", thing["id"], status="in-use" if attached else "available")
        for thing in things.get("share", ()):
            if "error" in thing["status"]:
                self.operator.tamper("share", thing["id"], status="available")
        for kind in ("zone", "recordset"):  # Designate keeps trying by itself
            for thing in things.get(kind, ()):
                if thing["status"] == "ERROR":
                    self.operator.tamper(kind, thing["id"], status="ACTIVE")

    def unshelve(self):
        """Whoever shelved a server brings it back, as being shelved is no fault. It may be gone or back by now."""
        while self.shelved:
            self.operator.request("POST", f"{self.shelved.pop()}/action", {"unshelve": None})
