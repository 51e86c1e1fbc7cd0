"""What can happen to a stack. Each function gets the `History`, and the design that an update would go to."""

import contextlib
from dataclasses import replace

from resources.contract import Failure
from stacks.engine.runtime.contexts import context_in_request
from stacks.engine.state.declarations import declaration_of
from stacks.hot import Invalid
from stacks.operations.repairs import Request, diagnose
from stacks.operations.stacks import actions, marks, protection
from stacks.plan.paths import parent_of
from stacks.plan.record import State
from tests.histories.every_type.design import Design
from tests.histories.every_type.edits import SUBJECT
from tests.histories.every_type.faults import can_break, is_harmless
from tests.resources.bench import Bench, Made
from tests.resources.conftest import require

SERVER, VOLUME, GROUP = "OS::Nova::Server", "OS::Cinder::Volume", "OS::Heat::ResourceGroup"

# What people do.


def update(history, design):
    history.update(design, converge=history.chance.random() < 0.3)


def update_and_leave(history, design):
    """The next event finds this update still running, as a second person would."""
    history.update(design, leave=True)


def roll_back(history, design):
    history.make(Request("roll-back", revision=history.chance.choice([None, *history.revisions])))


def repair(history, design):
    """Makes any repair that is offered. Skipping and relinking hand things to a person, who is not modelled."""
    diagnosis = diagnose(history.actor, history.stack.row)
    assert diagnosis.sound or diagnosis.offers
    if offers := [offer for offer in diagnosis.offers if offer.request.name not in ("skip", "relink")]:
        history.make(history.chance.choice(offers).request)


def delete(history, design):
    history.make(Request("delete"))


def check(history, design):
    history.act(actions.check)


def mark(history, design):
    if record := history.pick(lambda record: record.implementation != "OS::Heat::Stack"):
        history.tell(f"mark {record.path}")
        history.anchors.give_up()
        marks.mark(history.actor, history.stack.row, [record.path], unhealthy=True)
        history.make(Request("retry"))


def protect(history, design):
    record = history.pick()
    if record and history.calm:
        path = history.chance.choice(["", record.path])
        history.tell(f"protect {path or 'the stack'}")
        protection.protect(history.actor, history.stack.row, path, on=True)
        history.data.protect(history.records(), history.stack.row.protected)


def snapshot(history, design):
    if history.at_rest():
        history.data.save(history.stack.records())
        history.snapshot = history.act(actions.take_snapshot)
        if history.stack.row.status != "COMPLETE" and "could not be backed up" in history.stack.reason:
            require(history.cloud.client, "backups")  # a real cloud may lack the service
        assert history.stack.row.status == "COMPLETE", history.stack.reason


def restore(history, design):
    if not history.snapshot:
        snapshot(history, design)
    if history.snapshot:
        history.anchors.give_up()
        history.restored = True
        for _ in range(history.chance.choice([1, 2])):
            history.make(Request("restore", snapshot=history.snapshot.id))


def write_down_the_zone(history, design):
    """The template comes to say what is so already, which must cost nothing its id."""
    if not history.at_rest():
        return
    before = history.stack.ids()
    history.update(with_zones(history.revisions[history.stack.row.good.number]))
    assert history.stack.ids() == before, "a thing was made again for the zone that it was in"


def with_zones(design):
    for name, resource in design.resources.items():
        if resource.type_name in (SERVER, VOLUME) and "availability_zone" not in resource.properties:
            design = design.having(name, resource.having({"availability_zone": "nova"}))
    return design


def remove_a_member_by_its_id(history, design):
    if not history.at_rest():
        return
    design = history.revisions[history.stack.row.good.number]
    group, path = design.resources.get(SUBJECT), design.path(SUBJECT)
    members = {r.path: r.physical_id for r in history.stack.records() if parent_of(r.path) == path}
    if members and group.type_name == GROUP and design.wrap in ("inline", "file"):
        named = history.chance.choice(sorted(members))
        policies = [*group.properties.get("removal_policies", ()), {"resource_list": [members.pop(named)]}]
        history.update(design.having(SUBJECT, group.having({"count": len(members), "removal_policies": policies})))
        left = {member: id for member, id in history.stack.ids().items() if parent_of(member) == path}
        assert left == members or history.stack.row.failure, f"{named} was named, and the group has {sorted(left)}"


def suspend(history, design):
    for action in (actions.suspend, actions.resume) if history.at_rest() else ():
        history.act(action)
        assert history.stack.row.status == "COMPLETE", history.stack.reason


def build_another_stack(history, design):
    """It makes the case's subject again from this stack's things, so it shares them or tries to take them."""
    if history.other or not history.at_rest():
        return
    design, case = history.revisions[history.stack.row.good.number], history.case
    current = {r.path: r for r in history.records() if r.state is State.CURRENT and not r.container}
    ours = {name: current.get(design.path(name)) for name in design.resources if name != SUBJECT}
    ids = {name: declaration_of(record).reference(record.thing) for name, record in ours.items() if record}
    subject = Design().joined(case, SUBJECT).resources[SUBJECT]
    subject = subject.having(history.chance.choice([{}, case.update or {}, case.replace or {}]))
    if subject.references and subject.references <= ids.keys() and getattr(subject.declaration, "service", ""):
        theirs = Design({SUBJECT: replace(subject, after=())})
        history.tell(f"another stack{theirs.told(Design())}")
        with contextlib.suppress(Invalid):
            history.other = history.site.create("other", history.site.source_of(theirs, "b", ids))
            history.run()
            history.tell(f"  it is {history.other.row.full_status}: {history.other.reason}")
            history.assert_sound("the other stack's create")


# What happens behind the engine's back.


def drift(history, design):
    """Only a property that has a value can drift, and of a map only a key that it has."""
    case, path = history.case, history.design.path(SUBJECT)

    def has(record, name):
        given = case.create.get(name)
        return name in record.values and (not isinstance(given, dict) or given.keys() <= record.values[name].keys())

    if case.drift and (record := history.pick(lambda r: r.path == path and all(has(r, n) for n in case.drifted))):
        tamper(history, f"drift {path}", lambda: case.drift(history.cloud.client, record.thing))


def delete_by_hand(history, design):
    if record := history.pick(lambda record: declaration_of(record).service):
        client = history.cloud.client
        history.lacked_subnet |= declaration_of(record).kind == "subnet"
        context = replace(context_in_request(history.stack.row, record), cloud=client)
        made = Made(declaration_of(record), context, record.thing)
        tamper(history, f"delete {record.path} by hand", lambda: Bench(client).delete(made))


def break_something(history, design):
    if record := history.pick(can_break):
        tamper(history, f"break {record.path}", lambda: history.faults.break_thing(record))


def shelve(history, design):
    if record := history.pick(lambda record: declaration_of(record).kind == "server"):
        tamper(history, f"shelve {record.path}", lambda: history.faults.shelve(record))


def lose_the_name_servers(history, design):
    """Designate then shows ERROR until they are back. Nothing may be replaced for that."""
    if record := history.pick(lambda record: declaration_of(record).service == "dns"):
        history.tell(f"{record.path} is not published")
        history.unseen = history.harmed = True
        history.faults.break_thing(record)
        history.update(history.design, converge=True)


def tamper(history, what, how):
    history.tell(what)
    history.unseen = history.harmed = True
    history.anchors.give_up()
    with contextlib.suppress(Failure, TimeoutError, KeyError):  # the cloud may refuse an outsider too
        how()
    history.cloud.settle()
    history.data.vanished()


def fault(history, design):
    rule = history.faults.add(history.chance)
    history.tell(f"fault {rule}")
    history.unseen = True
    if not is_harmless(rule):
        history.harmed = True
        history.anchors.give_up()


def get_stuck(history, design):
    kinds = [getattr(resource.declaration, "kind", "") for resource in design.resources.values()]
    if kind := history.faults.stick(kinds, history.chance):
        history.tell(f"the next {kind} is stuck for good")
        history.unseen = history.harmed = True
        history.anchors.give_up()


def stop_faults(history, design):
    if history.cloud.faulty:
        history.tell("the faults stop")
        history.faults.stop()
        history.faults.unshelve()
        history.cloud.settle()
        history.faults.mend_data()


EVENTS = {
    **{update: 8, update_and_leave: 2, roll_back: 2, repair: 2, mark: 3, delete_by_hand: 2},
    **dict.fromkeys((check, drift, protect, snapshot, restore, suspend, build_another_stack, delete), 1),
}
FAULTS = {fault: 6, get_stuck: 2, break_something: 1, stop_faults: 1}
# Events that are drawn only if the first design has a type whose name begins so.
EVENTS_BY_TYPE = {
    SERVER: {write_down_the_zone: 1},
    VOLUME: {write_down_the_zone: 1},
    GROUP: {remove_a_member_by_its_id: 6},
}
FAULTS_BY_TYPE = {SERVER: {shelve: 1}, "OS::Designate::": {lose_the_name_servers: 3}}
# These are of little use unless an update follows.
SETTING_UP = (fault, get_stuck, protect, build_another_stack, snapshot, shelve)
BEFORE_THE_CREATE = (fault, get_stuck)
