"""The fields of what Anneal's own routes answer. Their tests hold the answers to these."""

from resources.schema import Boolean, Integer, ListOf, Map, Property, Text
from stacks.plan.verdict import Condition


def texts(**docs: str) -> dict[str, Property]:
    return {name: Text(doc=doc) for name, doc in docs.items()}


PATHS = ListOf(Text())
NEXT = {"links": ListOf(Map(texts(rel="next", href="The next page.")), doc="Present if the page is full.")}
REVISION = {
    "id": Integer(doc="Its number within the stack."),
    **texts(author="Who asked for it.", creation_time="When."),
    "tags": ListOf(Text(), doc="The stack's tags under it. Null if an earlier release did not keep them."),
    "timeout_mins": Integer(doc="The stack's timeout under it."),
    "asked": Boolean(doc="It is the last one asked for."),
    "reached": Boolean(doc="It is the last one reached."),
}
OBSTACLE = texts(
    kind="Such as port.",
    id="Its id in the cloud.",
    name="Its name.",
    relation="How it is in the way.",
    held_by="The server or router that it belongs to.",
    stack_id="The stack that owns it, if any.",
    stack_name="That stack's name.",
    path="Its path in that stack.",
)
CAUSE = {
    **texts(path="Where it failed.", action="What was being done.", message="The cloud's or the engine's words."),
    **texts(file="The template.", type_name="The resource's type.", kind="The error's name.", record_id="Its record."),
    **texts(physical_id="The resource's id.", request_id="The cloud's id of the request."),
    "line": Integer(doc="The resource's line in the template."),
    "status": Integer(doc="The cloud's HTTP status, or 0."),
    "obstacles": ListOf(Map(OBSTACLE), doc="What is in the way."),
}
OPERATION = {
    "id": Integer(),
    **texts(kind="Such as update or repair.", actor="Who asked.", reason="Why they did.", summary="How it ended."),
    **texts(
        outcome="running, succeeded, failed or superseded.", creation_time="When it began.", end_time="When it ended."
    ),
    "revision": Integer(doc="The revision that it goes toward."),
    "causes": ListOf(Map(CAUSE), doc="The root causes of its failure."),
}
EDIT = {
    **texts(path="The record's path.", type_name="Its type.", physical_id="Its id before."),
    "fields": Map(doc="Each changed field, before and after."),
}
REQUEST = {
    **texts(name="The repair.", physical_id="For a relink.", to="For a move.", snapshot="For a restore."),
    "paths": PATHS,
    "revision": Integer(),
    "operation": Integer(),
    "go_on": Boolean(),
}
AILING = {
    **texts(path="Its path.", type_name="Its type.", physical_id="Its id.", problem="What was seen."),
    **texts(health="unknown, healthy, drifted, broken or missing.", marked="Why a person marked it unhealthy."),
    "checked_time": Text(doc="When it was last looked at."),
    "drift": ListOf(Map({"name": Text(), "wanted": Property(), "seen": Property()}), doc="The properties that differ."),
}
AILMENT = {
    **texts(path="Its path.", condition="marked, missing, broken, unsettled or drifted.", text="What is wrong."),
    "mismatches": ListOf(Map({"name": Text(), "wanted": Property(), "actual": Property()})),
}
VERDICT = {
    "condition": Text(doc="How the stack is.", allowed=tuple(Condition)),
    **texts(action="What was last done.", status="How that went. Unlike in Heat's API, a check hides no failure."),
    "trouble": Text(doc="Why it needs attention. Empty if it does not."),
    "ailments": ListOf(Map(AILMENT), doc="What is wrong at each path, the gravest first."),
}
WAIT = texts(
    path="The resource that waits. Empty for the operation as a whole.",
    reason="What it waits for.",
    hook="The hook to clear, if it waits at one.",
)
PLAN = {
    "steps": ListOf(
        Map(),
        doc="Each has a path, an action, a reason (because), the changed properties, and its effects, each with an "
        "impact, a detail and a target. loses_data, destroys, reaches and interrupts sum those up.",
    ),
    "warnings": ListOf(Text()),
    "checksum": Text(),
    "quotas": ListOf(
        Map(),
        doc="Each quota that has a limit and is needed: its service and name, what is needed, whether that is exact, "
        "the limit, what is used and free, whether it falls short, and all that as a text.",
    ),
    "quota_gaps": ListOf(Text(), doc="What those figures leave out."),
}
