"""The sandbox: what exists in it, and ways to break it."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from resources.contract import Failure
from resources.values import Values
from stacks.models import Role, StoredRecord
from stacks.operations.access import Actor
from stacks.operations.clouds import fault_injection
from stacks.operations.clouds.listed import ListedThings
from stacks.operations.errors import BadRequest
from stacks.web.guards import POST, in_project
from stacks.web.pages import asked, asked_number, page, paged

STATES: dict[str, Values] = {
    "crash": {"status": "ERROR"},
    "stop": {"status": "SHUTOFF"},
    "start": {"status": "ACTIVE"},
    "break": {"status": "error"},
    "jam": {"undeletable": True},
    "unjam": {"undeletable": False},
}
_PORT_CREATES = {"service": "network", "method": "POST", "path": "/ports"}
_SERVER_CREATES = {"service": "compute", "method": "POST", "path": "/servers"}
FAULTS: dict[str, tuple[str, Values]] = {
    "no-host": (
        "New servers end in ERROR",
        {**_SERVER_CREATES, "effect": "error", "message": "No valid host was found."},
    ),
    "stall": ("New servers never finish building", {**_SERVER_CREATES, "effect": "stall"}),
    "no-ports": ("Neutron refuses new ports", {**_PORT_CREATES, "status": 403}),
    "lost-reply": ("The reply to one new port is lost", {**_PORT_CREATES, "effect": "lose_reply", "count": 1}),
    "no-deletes": ("Every delete is refused", {"method": "DELETE", "path": "*", "status": 403}),
    "slow": ("Every call takes two seconds", {"path": "*", "effect": "delay", "seconds": 2}),
    "down": ("Every call gets 503", {"path": "*", "status": 503}),
}


@dataclass(frozen=True)
class Thing:
    kind: str
    facts: Values
    owner: StoredRecord | None
    name: str

    @property
    def label(self) -> str:
        return {"floatingip": "floating IP"}.get(self.kind, self.kind.replace("_", " "))

    @property
    def can_tamper(self) -> bool:
        return self.kind in fault_injection.COLLECTIONS


@in_project(Role.VIEWER)
def sandbox(request: HttpRequest, actor: Actor) -> HttpResponse:
    found, order = fault_injection.things(actor), {kind: rank for rank, kind in enumerate(fault_injection.COLLECTIONS)}
    found.pop("security_group_rule", None)  # they are parts of their groups
    text = asked(request, "q").strip().lower()
    rows = [(kind, facts) for kind in sorted(found, key=lambda kind: order.get(kind, 99)) for facts in found[kind]]
    shown = paged(request, [row for row in rows if text in _searched(actor, *row)])
    quotas = fault_injection.quotas(actor)
    context = {
        "page": shown,
        "things": _things(actor, list(shown)),
        "quotas": list(quotas.items()),
        "limits": [(name, quota) for name, quota in quotas.items() if quota["limit"] >= 0],
        "faults": [(_title(rule), rule) for rule in fault_injection.faults(actor)],
        "presets": [(key, title) for key, (title, _) in FAULTS.items()],
    }
    return page(request, actor, "sandbox/sandbox.html", **context)


def _searched(actor: Actor, kind: str, facts: Values) -> str:
    """Returns the text in which a search looks for this thing.

    A viewer cannot search names, as that would let them guess a hidden one. A key pair's id is its name.
    """
    known = [kind] if kind == "keypair" else [kind, facts["id"]]
    return " ".join([*known, facts["name"]] if actor.may(Role.OPERATOR) else known).lower()


def _things(actor: Actor, rows: list[tuple[str, Values]]) -> list[Thing]:
    listed = ListedThings(actor.project, [facts.get(key, "") for _, facts in rows for key in ("id", "device_id")])
    return [
        Thing(
            kind,
            facts,
            listed.owners.get(facts["id"]) or listed.owners.get(facts.get("device_id", "")),
            listed.shown_name(facts["id"], facts["name"]),
        )
        for kind, facts in rows
    ]


def _title(rule: Values) -> str:
    known = (title for title, preset in FAULTS.values() if preset.items() <= rule.items())
    return next(known, f"{rule['effect']}: {rule['service']} {rule['method']} {rule['path']}")


@in_project(Role.OPERATOR, POST)
def tamper(request: HttpRequest, actor: Actor) -> HttpResponse:
    deed, kind, thing_id = (asked(request, name) for name in ("deed", "kind", "id"))
    deeds: dict[str, Callable[[], object]] = {
        "stray-port": lambda: fault_injection.add_stray_port(actor, thing_id),
        "delete": lambda: fault_injection.delete(actor, kind, thing_id),
        "rename": lambda: fault_injection.rename(actor, kind, thing_id),
        **dict.fromkeys(STATES, lambda: fault_injection.set_state(actor, kind, thing_id, STATES[deed])),
    }
    if deed not in deeds:
        raise BadRequest("The sandbox has no such trick.")
    return _try(request, actor, deeds[deed], "Done. No stack knows of it until it is checked or changed.")


@in_project(Role.OPERATOR, POST)
def set_quota(request: HttpRequest, actor: Actor) -> HttpResponse:
    name, limit = asked(request, "name"), asked_number(request, "limit")
    if limit is None and asked(request, "limit"):
        raise BadRequest("A limit is a whole number from 0 up.")
    said = f"The quota of {name} is {'lifted' if limit is None else limit}."
    return _try(request, actor, lambda: fault_injection.set_quota(actor, name, -1 if limit is None else limit), said)


@in_project(Role.OPERATOR, POST)
def add_fault(request: HttpRequest, actor: Actor) -> HttpResponse:
    if asked(request, "fault") not in FAULTS:
        raise BadRequest("The sandbox has no such fault.")
    title, rule = FAULTS[asked(request, "fault")]
    return _try(request, actor, lambda: fault_injection.add_fault(actor, rule), f"From now on: {title}.")


@in_project(Role.OPERATOR, POST)
def clear_fault(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _try(
        request, actor, lambda: fault_injection.clear_fault(actor, asked(request, "id")), "The fault is cleared."
    )


def _try(request: HttpRequest, actor: Actor, deed: Callable[[], object], said: str) -> HttpResponse:
    try:
        deed()
        messages.success(request, said)
    except Failure as refusal:
        messages.error(request, f"The sandbox refused: {refusal}")
    return redirect("sandbox", actor.project.id)
