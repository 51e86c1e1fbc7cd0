"""What all alarms have in common. Aodh takes an alarm only whole, with its rule under a key of its own."""

from collections.abc import Iterable
from typing import Any, ClassVar
from urllib.parse import quote, urlencode, urlsplit

from resources import marks
from resources.contract import Change, Context, Done, Effect, Health, Impact, Observation, ResourceType, Thing
from resources.neutron.properties import known
from resources.rest import SHOW
from resources.schema import Boolean, Flaw, Formatted, Integer, ListOf, Map, Property, Text
from resources.values import SecretText, Values

STATES = {"alarm": "it goes off", "ok": "all is well again", "insufficient_data": "there is too little data"}
OPERATORS = ("lt", "le", "eq", "ne", "ge", "gt")
TIME_CONSTRAINT = {
    "name": Text(doc="A name that no other of these has.", required=True),
    "start": Text(doc="When it begins, as a cron expression.", required=True),
    "duration": Integer(doc="How many seconds it lasts.", required=True, minimum=0),
    "timezone": Formatted(doc="The time zone of the start, such as Europe/Oslo."),
    "description": Formatted(doc="What it is for."),
}
SETTINGS: dict[str, Property] = {
    "description": Text(doc="What it is for.", updatable=True),
    "enabled": Boolean(doc="Whether it is evaluated.", default=True, updatable=True),
    "repeat_actions": Boolean(doc="Whether it acts at every evaluation, or on a change.", default=True, updatable=True),
    "severity": Text(doc="How grave it is.", default="low", allowed=("low", "moderate", "critical"), updatable=True),
    "time_constraints": ListOf(Map(TIME_CONSTRAINT), doc="The only times at which it is evaluated.", updatable=True),
}
COMMON: dict[str, Property] = {
    **SETTINGS,
    **{
        f"{state}_{what}": ListOf(Formatted(), doc=f"{doc} when {when}.", ordered=False, updatable=True)
        for what, doc in (("actions", "The URLs to call"), ("queues", "The Zaqar queues to post to"))
        for state, when in STATES.items()
    },
}

_QUEUE = "trust+zaqar://?"


class Alarm(ResourceType):
    """Each property that is not in `COMMON` is a field of the rule."""

    kind, service = "alarm", "alarming"
    attributes = {"show": SHOW}
    alarm_type: ClassVar[str]

    def rule(self, values: Values) -> Any:
        return {name: value for name, value in values.items() if name not in COMMON}

    def rule_seen(self, rule: Values, recorded: Values) -> Values:
        """Return Aodh's rule as properties."""
        return rule

    def check(self, written: Values) -> Iterable[Flaw]:
        for name in (f"{state}_actions" for state in STATES):
            for place, action in enumerate(written[name] if isinstance(written.get(name), list) else ()):
                if known(action) and isinstance(action, str) and "://" not in action:
                    yield Flaw((name, place), "is not a URL", "For a scaling policy, use its alarm_url attribute.")

    def create(self, ctx: Context, values: Values) -> Done:
        return _done(ctx, ctx.cloud.call(self.service, "POST", "/alarms", self._body(ctx, values) | {"name": ctx.name}))

    def settle(self, ctx: Context, thing: Thing) -> Done:
        return _done(ctx, self._get(ctx, thing))

    def find(self, ctx: Context, values: Values) -> list[str]:
        query = {"q.field": "name", "q.op": "eq", "q.value": ctx.name}
        rows = sorted(ctx.cloud.call(self.service, "GET", "/alarms", params=query), key=lambda row: row["timestamp"])
        return [row["alarm_id"] for row in rows if marks.carries(row["description"], ctx.token)]

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        row, recorded = _shown(ctx, self._get(ctx, thing)), thing.values
        if row["type"] != self.alarm_type:
            return Observation(Health.BROKEN, f"it is an alarm of the type {row['type']}")
        held = {**row, **self.rule_seen(row[f"{self.alarm_type}_rule"], recorded), **_actions_seen(ctx, row, recorded)}
        if thing.data.get("suspended"):
            del held["enabled"]
        seen = {name: held[name] for name in recorded if name in held}
        seen = {name: recorded[name] if _covers(value, recorded[name]) else value for name, value in seen.items()}
        return Observation(Health.HEALTHY, values=seen, attributes={"show": row}, complete=True)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done:
        return self._put(ctx, thing, change.values, change.names, suspended=bool(thing.data.get("suspended")))

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        disabled = "enabled" in change.names and thing.values["enabled"] and change.values["enabled"] is not True
        return [Effect(Impact.INTERRUPTS, "it is switched off, so its actions no longer run")] if disabled else []

    def suspend(self, ctx: Context, thing: Thing) -> Done:
        return self._put(ctx, thing, thing.values, suspended=True)

    def resume(self, ctx: Context, thing: Thing) -> Done:
        return self._put(ctx, thing, thing.values, suspended=False)

    def delete(self, ctx: Context, thing: Thing) -> Done:
        ctx.cloud.call(self.service, "DELETE", _path(thing))
        return Done()

    def _body(self, ctx: Context, values: Values) -> dict[str, Any]:
        body = {name: values[name] for name in SETTINGS if name in values}
        body |= {f"{state}_actions": _actions(ctx, values, state) for state in STATES}
        body["description"] = " ".join(filter(None, [values.get("description"), marks.marked("", ctx.token)]))
        return body | {"type": self.alarm_type, f"{self.alarm_type}_rule": self.rule(values)}

    def _get(self, ctx: Context, thing: Thing) -> Values:
        row: Values = ctx.cloud.call(self.service, "GET", _path(thing))
        return row

    def _put(self, ctx: Context, thing: Thing, values: Values, changed: Iterable[str] = (), *, suspended: bool) -> Done:
        """Send the whole alarm with its state and the time of its last evaluation.

        Without the one, Aodh would forget that it has gone off. Without the other, it would never evaluate it again.
        """
        row = self._get(ctx, thing)
        body = self._body(ctx, values) | {"name": row["name"], "state": row["state"]}
        body |= self._kept(row, body, self.properties.keys() - {*values, *thing.values, *changed})
        if "evaluate_timestamp" in row:
            body["evaluate_timestamp"] = row["evaluate_timestamp"] or row["timestamp"]
        body["enabled"] = values["enabled"] and not suspended
        return _done(ctx, ctx.cloud.call(self.service, "PUT", _path(thing), body), {"suspended": suspended})

    def _kept(self, row: Values, body: Values, unsaid: set[str]) -> Values:
        """Return the fields that the template says nothing about, as Aodh has them. A PUT would clear them."""
        fields = [name for name in SETTINGS if name in unsaid]
        fields += [f"{state}_actions" for state in STATES if {f"{state}_actions", f"{state}_queues"} <= unsaid]
        key = f"{self.alarm_type}_rule"
        rule = {name: value for name, value in (row.get(key) or {}).items() if name in unsaid}
        return {name: row[name] for name in fields if row.get(name)} | {key: rule | body[key]}


def _path(thing: Thing) -> str:
    return f"/alarms/{quote(thing.physical_id, safe='')}"


def _shown(ctx: Context, row: Values) -> Values:
    """Return the row without its token, and with Anneal's own signal URLs marked secret."""
    actions = {
        name: [SecretText(url) if _is_own(ctx, url) else url for url in row[name] or ()]
        for name in (f"{state}_actions" for state in STATES)
    }
    return {**row, **actions, "description": marks.unmarked(row["description"])}


def _done(ctx: Context, row: Values, data: Values | None = None) -> Done:
    return Done(row["alarm_id"], {"show": _shown(ctx, row)}, data)


def _queue_url(queue: str) -> str:
    return _QUEUE + urlencode({"queue_name": queue})


def _is_own(ctx: Context, url: str) -> bool:
    return url.startswith(ctx.urls.signal().rpartition("/")[0] + "/")


def _as_sent(ctx: Context, url: str) -> str:
    """Drop "trust+" from Anneal's own signal URL. It needs no trust, and most credentials cannot make one."""
    return bare if _is_own(ctx, bare := url.removeprefix("trust+")) else url


def _actions(ctx: Context, values: Values, state: str) -> list[str]:
    urls = [_as_sent(ctx, url) for url in values.get(f"{state}_actions", ())]
    return [*urls, *map(_queue_url, values.get(f"{state}_queues", ()))]


def _actions_seen(ctx: Context, row: Values, recorded: Values) -> dict[str, list[str]]:
    """Return the actions and queues, spelled as recorded. Aodh drops the slashes before an empty host."""
    seen = {}
    for state in STATES:
        held = {urlsplit(url): url for url in row[f"{state}_actions"] or ()}
        queues = recorded.get(f"{state}_queues", ())
        seen[f"{state}_queues"] = [queue for queue in queues if held.pop(urlsplit(_queue_url(queue)), None)]
        spelled = {urlsplit(_as_sent(ctx, url)): url for url in recorded.get(f"{state}_actions", ())}
        seen[f"{state}_actions"] = [spelled.get(parts, url) for parts, url in held.items()]
    return seen


def _covers(held: Any, recorded: Any) -> bool:
    """True if the two agree, but for the defaults that Aodh fills in and the numbers that it converts."""
    if isinstance(held, dict) and isinstance(recorded, dict):
        return all(key in held and _covers(held[key], item) for key, item in recorded.items())
    if isinstance(held, list) and isinstance(recorded, list):
        return len(held) == len(recorded) and all(map(_covers, held, recorded))
    return bool(held == recorded or str(held).removesuffix(".0") == recorded)
