"""Policies that act on HTTP requests, and the rules that say on which."""

from collections.abc import Hashable, Iterable
from typing import Any

from resources.contract import Change, Context, Thing
from resources.neutron.properties import known
from resources.octavia import base
from resources.schema import Attribute, Boolean, Flaw, Formatted, Integer, Reference, Text
from resources.values import Values

TARGETS = {"REDIRECT_TO_POOL": "redirect_pool", "REDIRECT_TO_URL": "redirect_url"}
LAST_POSITION = 2**31 - 1
WIDEST_GAP = 100  # between the positions of two policies that are still made in order


class L7Policy(base.OctaviaObject):
    """Rejects or redirects the requests to a listener that match all of its rules."""

    type_name = "OS::Octavia::L7Policy"
    kind = singular = "l7policy"
    path, plural = "/lbaas/l7policies", "l7policies"
    properties = {
        "listener": Reference("listener", doc="Its listener.", required=True),
        "action": Text(doc="What it does.", required=True, allowed=("REJECT", *TARGETS), updatable=True),
        "redirect_pool": Reference("pool", doc="The pool for REDIRECT_TO_POOL.", updatable=True),
        "redirect_url": Formatted(doc="The URL for REDIRECT_TO_URL.", updatable=True),
        "position": Integer(doc="Its place among the listener's policies; by default last.", minimum=1, updatable=True),
        "name": base.NAME,
        "description": base.DESCRIPTION,
        "admin_state_up": base.ADMIN_STATE_UP,
    }
    attributes = {"rules": Attribute("Its rules, each as a map with an id.", heat_type="list", volatile=True)}
    renamed = {"listener": "listener_id", "redirect_pool": "redirect_pool_id"}
    resets = {"position": LAST_POSITION}
    goes_with = acts_on = ("listener",)
    interrupting = dict.fromkeys(
        ("admin_state_up", "action", *TARGETS.values()), "the requests that it matches go elsewhere"
    )

    def check(self, written: Values) -> Iterable[Flaw]:
        for action, target in TARGETS.items():
            if written.get("action") == action and target not in written:
                yield Flaw((target,), f"is required where the action is {action}")
            elif known(written.get("action"), written.get(target)) and written["action"] != action:
                yield Flaw((target,), f"goes only with the action {action}")

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("policy position", written.get("listener"), written.get("position"))]

    def awaits(self, written: Values) -> Iterable[Hashable]:
        """Wait for the policies at earlier positions. Octavia closes gaps, so they must be made in order."""
        position = written.get("position")
        earlier = range(max(1, position - WIDEST_GAP), position) if isinstance(position, int) else ()
        return [("policy position", written.get("listener"), place) for place in earlier]

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        """Leave out its position, which moves whenever another policy comes or goes."""
        return {name: value for name, value in super().seen(row, recorded).items() if name != "position"}

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        """Send the action and its target together, as Octavia requires."""
        together = {"action", *TARGETS.values()}
        names = change.names | together if change.names & together else change.names
        return super().update_body(ctx, thing, Change(change.values, names))


class L7Rule(base.OctaviaObject):
    """One test that a request must pass for a policy to apply."""

    type_name = "OS::Octavia::L7Rule"
    kind, singular = "l7rule", "rule"
    path, plural = "/lbaas/l7policies/{l7policy}/rules", "rules"
    described = False
    properties = {
        "l7policy": Reference("l7policy", doc="Its policy.", required=True),
        "type": Text(
            doc="The part of the request to test.",
            required=True,
            allowed=("HOST_NAME", "PATH", "FILE_TYPE", "HEADER", "COOKIE"),
            updatable=True,
        ),
        "key": Formatted(doc="The name of the header or cookie.", updatable=True),
        "compare_type": Text(
            doc="How it is compared.",
            required=True,
            allowed=("REGEX", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "EQUAL_TO"),
            updatable=True,
        ),
        "value": Text(doc="What it is compared with.", required=True, updatable=True),
        "invert": Boolean(doc="Whether the test is turned round.", default=False, updatable=True),
        "admin_state_up": base.ADMIN_STATE_UP,
    }
    unsent = frozenset({"l7policy"})
    part_of = "l7policy"
    goes_with = acts_on = ("l7policy",)
    interrupting = {}  # it carries no traffic itself

    def check(self, written: Values) -> Iterable[Flaw]:
        if written.get("type") in ("HEADER", "COOKIE") and "key" not in written:
            yield Flaw(("key",), f"is required where the type is {written['type']}")
