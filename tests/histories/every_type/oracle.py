"""The promise, as checks on what the cloud shows and on what a preview said."""

import re
from collections import defaultdict

from resources.contract import Impact
from resources.neutron.link import Link
from stacks.engine.apply.container import UNDECIDED
from stacks.engine.state.declarations import declaration_of
from stacks.plan.conflicts import IN_TWO_UPDATES
from stacks.plan.decide import Action
from stacks.plan.gate import LOSSES
from stacks.plan.paths import ancestors, parent_of, within
from stacks.plan.record import State

# Why a valid template may not be reached although nothing is wrong with the cloud. The preview must show these.
FAIR_STOPS = {"Immutable", "Impossible", "Protected", "OtherStack"}
HINDERED = "It cannot be changed while something else relies on it"
STRANDED = "no other range takes over"  # a port that stays is not made again without an address
UNDER_RETAINED = "which is retained, needs it"
# What the cloud does for a new thing, and not for one that is in use.
CLOUD_REFUSES = ("Nova never detaches a boot volume", "of a type in use")
# No preview counts the addresses left for a successor, nor knows which subnet Neutron takes where a port names none.
NO_ROOM, UNROUTED = "No more IP addresses available", "is not reachable from subnet"


class Data:
    """Follows the tokens. One may vanish only where a preview said so, and never under protection."""

    def __init__(self, cloud):
        self.cloud = cloud
        self.tokens, self.forfeit, self.protected = {}, set(), set()
        self.paths, self.saved, self.restores = {}, {}, set()

    def write(self):
        """Writes new data everywhere. Nothing that was confirmed may be left to happen."""
        self.tokens, self.forfeit = self.cloud.write(), set()

    def shown(self, preview):
        for step in preview.steps:
            self.forfeit |= {e.target or step.physical_id for e in step.effects if e.impact is Impact.LOSES_DATA}

    def protect(self, records, paths):
        self.protected = {r.physical_id for r in records if any(within(r.path, path) for path in paths)}
        self.protected |= self.tokens.keys() if "" in paths else set()

    def save(self, records):
        """Notes what a snapshot that is taken now must bring back. Only the sandbox can show that."""
        holders = [r for r in records if r.physical_id in self.tokens and declaration_of(r).declares("snapshot")]
        self.saved = {record.path: self.tokens[record.physical_id] for record in holders if self.cloud.faulty}

    def vanished(self):
        """Returns the holders that have lost their token since it was last asked."""
        held = self.cloud.contents()
        gone = {holder for holder, token in self.tokens.items() if held.get(holder) != token}
        self.tokens = {holder: token for holder, token in self.tokens.items() if holder not in gone}
        return gone

    def assert_kept(self, records):
        self.paths = {record.physical_id: record.path for record in records} | self.paths
        gone = self.vanished()
        assert not (lost := gone & self.protected), f"protected data was lost: {[self.paths.get(h, h) for h in lost]}"
        assert not (lost := gone - self.forfeit), f"data was lost unseen: {[self.paths.get(h, h) for h in lost]}"

    def assert_restored(self, operation, ids):
        if operation not in self.restores:
            self.restores.add(operation)
            held = self.cloud.contents()
            wrong = [path for path, token in self.saved.items() if held.get(ids.get(path)) != token]
            assert not wrong, f"the restore did not bring back the data of {wrong}"


class Anchors:
    """What no revision has changed keeps its id, until somebody or something harms the stack."""

    def __init__(self):
        self.ids = {}

    def give_up(self):
        self.ids = None

    def shown(self, preview):
        """A thing may go along with another, as a volume does with `delete_on_termination`, if the preview says so."""
        if self.ids and harmed_by(preview).intersection(self.ids.values()):
            self.give_up()

    def assert_kept(self, row, records, designs):
        first = designs[0]
        if row.action == "DELETE" or any(design.wrap != first.wrap for design in designs):
            self.give_up()
        if self.ids is None or row.failure or not row.good:
            return
        current = {record.path: record for record in records if record.state is State.CURRENT and not record.container}
        for name in first.resources:
            same = all(d.resources.get(n) == first.resources[n] for d in designs for n in first.needed_by(name))
            record = current.get(first.path(name))
            if same and record and not declaration_of(record).always_replaced(record.values):
                was = self.ids.setdefault(name, record.physical_id)
                assert was == record.physical_id, f"{name} was made again, though it was sound and unchanged"


def assert_nothing_hung(causes):
    """On a cloud that works, a step may be refused. It never waits for what will not come."""
    hung = [cause.text for cause in causes if cause.kind == "Timeout" or "is stuck in" in cause.message]
    assert not hung, f"it hung on a sound cloud: {hung}"


def assert_as_previewed(preview, operation, before, after):
    """The operation ended as the preview showed, and each path met with the action that it showed."""
    kinds, stops = {cause.kind for cause in operation.causes}, any(s.action is Action.STOP for s in preview.steps)
    unforeseeable = kinds and all(
        NO_ROOM in cause.message or _had_a_choice(cause, after) or _address_was_kept(cause, after)
        for cause in operation.causes
    )
    if unforeseeable or (kinds == {"Unconfirmed"} and operation.allowed is None):
        return
    assert stops or not kinds, f"the preview showed no stop: {operation.summary}"
    assert kinds or not stops, "the preview showed a stop that did not come"
    inner = {cause.type_name for cause in operation.causes} == {"OS::Heat::Stack"}  # it passes on only the text
    hindered = all(cause.message.startswith(HINDERED) for cause in operation.causes)
    stranded = kinds == {"SubnetInUse"} and any(STRANDED in step.because for step in preview.steps)
    stranded |= any(UNDER_RETAINED in step.because or IN_TWO_UPDATES in step.because for step in preview.steps)
    refused = all(map(_is_refused_once_in_use, operation.causes))
    assert kinds <= FAIR_STOPS or inner or hindered or stranded or refused, f"it cannot get there: {operation.summary}"
    if not kinds:
        _assert_same_actions(preview, operation, before, after)
        # What goes along with a deleted thing is missing afterwards, although the template still has it.
        harmed = harmed_by(preview)
        assert not (unsound := [r.path for r in after if r.unhealthy and r.physical_id not in harmed]), unsound


def _had_a_choice(cause, records):
    """True if a floating IP's port is on a subnet that no router has, while its network has one that a router does."""
    subnets = {r.physical_id: r.values["network"] for r in records if r.implementation == "OS::Neutron::Subnet"}
    routed = {r.values.get("subnet") for r in records if r.implementation == "OS::Neutron::RouterInterface"}
    taken = {obstacle.id for obstacle in cause.obstacles if UNROUTED in cause.message} & subnets.keys() - routed
    return any(subnets[one] == subnets[other] for one in taken for other in routed & subnets.keys())


def _address_was_kept(cause, records):
    """True if a router of the stack has the wanted address still, although the template no longer gives it that."""
    taken = re.match(r"IP address (\S+) already allocated", cause.message)
    holders = [r for r in records if r.physical_id in {obstacle.held_by for obstacle in cause.obstacles}]
    return taken and any(r.implementation.endswith("::Router") and taken[1] not in str(r.values) for r in holders)


def _is_refused_once_in_use(cause):
    """Neutron also takes a port forwarding only before a floating IP leads to the whole port."""
    too_late = cause.type_name.endswith("PortForward") and "needs the floating IP" in cause.message
    return too_late or any(text in cause.message for text in CLOUD_REFUSES)


def harmed_by(preview):
    return {effect.target for step in preview.steps for effect in step.effects if effect.impact in LOSSES}


def _assert_same_actions(preview, operation, before, after):
    old, new = ({r.path: r for r in each if r.state is State.CURRENT and not r.container} for each in (before, after))
    shown = _steps_by_path(preview, new.keys() - old.keys())
    events = operation.events.filter(status="IN_PROGRESS", action="UPDATE", container=False)
    updated, known = set(events.values_list("path", flat=True)), {record.id for record in before}
    moved = {step.moved_from for step in preview.steps}
    for path in old.keys() | new.keys():
        allowed = {action for step in shown[path] for action in _outcomes(step)}
        if path in moved or not shown[path]:
            allowed.add(Action.DELETE if path in moved else Action.KEEP)
        if any(step.because == UNDECIDED for above in ancestors(path) for step in shown[above]):
            allowed.add(Action.CREATE)
        if {Action.DELETE, Action.CREATE} <= allowed:
            allowed.add(Action.REPLACE)
        done = _actions(old.get(path), new.get(path), known, path in updated)
        if any(_relinked(old.get(step.moved_from), new.get(path)) for step in shown[path]):
            done.append(Action.REVIVE)
        said = [f"{step.action}{'?' * (not step.certain)} ({step.because})" for step in shown[path]]
        assert allowed.intersection(done), f"{path}: the preview said {said}, and the apply did {done[0]}"


def _steps_by_path(preview, added):
    """A scaling group names a member when it makes it, so the preview had another name for that."""
    shown = defaultdict(list)
    for step in preview.steps:
        shown[step.path].append(step)
    unused = [path for path, steps in shown.items() if steps[0].action is Action.CREATE and path not in added]
    for path in added - shown.keys():
        if sibling := next((other for other in unused if parent_of(other) == parent_of(path)), None):
            unused.remove(sibling)
            shown[path] = shown.pop(sibling)
    return shown


def _actions(old, new, known, updated):
    """Returns the names for what happened at a path. A link that is put back between the same ends has two."""
    if not new:
        return [Action.DELETE]
    if new.id not in known:
        return [Action.REPLACE, *[Action.UPDATE] * _relinked(old, new)] if old else [Action.CREATE]
    if not old or old.id != new.id:
        return [Action.REVIVE]
    return [Action.UPDATE if updated else Action.KEEP]


def _relinked(old, new):
    return bool(old and new) and old.physical_id == new.physical_id and isinstance(declaration_of(new), Link)


def _outcomes(step):
    """Returns the step's action and, if it only "may" happen, the lesser ones."""
    if step.action is Action.MOVE:
        return [Action.REVIVE]
    if step.action is Action.RETAIN:  # it leaves its path; `Retention` sees that it stays in the cloud
        return [Action.DELETE]
    if step.action is Action.KEEP and step.interrupts:  # it lets go of something, and takes hold again
        return [Action.KEEP, Action.UPDATE]
    lesser = {Action.REPLACE: [Action.UPDATE, Action.KEEP, Action.DELETE], Action.UPDATE: [Action.KEEP]}
    return [step.action, *lesser.get(step.action, []) * (not step.certain)]
