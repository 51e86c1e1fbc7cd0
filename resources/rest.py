"""A base for types that are one object in a REST collection."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from resources import marks
from resources.contract import (
    Change,
    CloudError,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    Impact,
    InUse,
    NotFound,
    NotYet,
    Observation,
    ResourceType,
    Thing,
)
from resources.schema import Attribute, Boolean, ListOf, Map, Property
from resources.values import Values, has_unknown

SHOW = Attribute("Everything that the cloud says about it.", heat_type="map", volatile=True)


class RestObject(ResourceType):
    """Each property is sent as the field of the same name, and each attribute is read from one.

    The token travels in `description`. Override `fields` and `seen` where a value has another shape in the cloud,
    `busy` and `problem` where the object has a status, `finish` where a create takes further calls, and `satisfies`
    where the cloud shows a value in another form than it is sent in.
    """

    path: ClassVar[str]  # "/ports"; or "/pools/{pool}/members", filled in from the values
    singular: ClassVar[str] = ""  # the key around one object, if there is one
    plural: ClassVar[str]  # the key around a list
    update_method: ClassVar[str] = "PUT"
    microversion: ClassVar[str | None] = None
    renamed: ClassVar[Mapping[str, str]] = {}  # property: field
    unsent: ClassVar[frozenset[str]] = frozenset()  # properties that are not fields
    resets: ClassVar[Values] = {}  # property: what is sent once it is left out, if that is not its empty value
    sticky: ClassVar[frozenset[str]] = frozenset()  # properties that keep their last value once they are left out
    chosen: ClassVar[frozenset[str]] = frozenset()  # properties for which, left out, any value of the cloud's will do
    interrupting: ClassVar[Mapping[str, str]] = {}  # property: what a change to it interrupts, as a clause
    fetched: ClassVar[frozenset[str]] = frozenset()  # volatile attributes that cost further calls: see `fetch`
    described: ClassVar[bool] = True  # has a description; a type without one needs its own `find`

    def __init_subclass__(cls) -> None:
        cls.attributes = {**cls.attributes, "show": SHOW}

    def fields(self, ctx: Context, values: Values) -> dict[str, Any]:
        """Return the given properties as the cloud spells them. An update passes only those that changed."""
        return {self.renamed.get(name, name): value for name, value in values.items() if name not in self.unsent}

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        """Return the recorded properties as the cloud has them now."""
        fields = {name: self.renamed.get(name, name) for name in recorded if name not in self.unsent}
        return {name: row[field] for name, field in fields.items() if field in row}

    def exposed(self, ctx: Context, row: Values) -> dict[str, Any]:
        """Return the attributes that the row shows."""
        shown = {**row, "description": marks.unmarked(row["description"])} if "description" in row else dict(row)
        fields = {name: self.renamed.get(name, name) for name in self.attributes if name not in self.fetched}
        return {name: shown.get(field) for name, field in fields.items()} | {"show": shown}

    def fetch(self, ctx: Context, row: Values, name: str) -> Any:
        """Return the value of one of the `fetched` attributes."""
        raise NotImplementedError

    def busy(self, row: Values) -> bool:
        """True if the cloud is still working on it."""
        return False

    def problem(self, row: Values) -> str:
        """Return why it is broken, or nothing."""
        return ""

    def building(self, row: Values) -> bool:
        """True if the cloud is still making it, and not changing or deleting it."""
        return self.busy(row)

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        """True if the row is already as `values` want the named property, which they may leave out."""
        field = self.renamed.get(name, name)
        if name not in values:
            if name in self.chosen or name in self.unsent or field not in row:
                return name in self.chosen
            return bool(row[field] == self.resets[name]) if name in self.resets else _is_empty(row[field])
        sent = self.fields(ctx, {name: values[name]})
        held = {**row, "description": marks.unmarked(row.get("description"))}
        same = self.properties[name].same
        return bool(sent) and all(key in held and same(held[key], value) for key, value in sent.items())

    def disturbs(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        """True if setting one of the `interrupting` properties to a known value would interrupt anything."""
        if name == "admin_state_up":
            return values.get(name) is False and bool(row.get(name))
        return not self.satisfies(ctx, row, name, values)

    def twin(self, ctx: Context, values: Values) -> Values | None:
        """Return a row that is exactly as wanted and carries no token, to take over when the cloud refuses a second.

        A type that has this also claims the thing with `enforced=False`, so that another stack's is never taken.
        """
        return None

    def noted(self, row: Values, values: Values) -> Values | None:
        """Return what to remember, as `Thing.data`, about a new object."""
        return None

    def unfinished(self, ctx: Context, values: Values) -> bool:
        """True if `finish` has work to do."""
        return self._description_was_cut(ctx, values)

    def finish(self, ctx: Context, thing: Thing) -> None:
        """Make the further calls of a create, once the id is committed. May run twice."""
        if self._description_was_cut(ctx, thing.values):
            self.put(ctx, thing, {"description": thing.values["description"]})

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        try:
            row = self.post(ctx, values, self.create_body(ctx, values))
        except CloudError as error:
            if error.status != 409 or not (twin := self.twin(ctx, values)):
                raise
            row = twin
        if self.unfinished(ctx, values) or self.problem(row):
            return NotYet("finishing", seconds=0, physical_id=row["id"])
        return self.outcome(ctx, row, data=self.noted(row, values))

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        body = self.fields(ctx, {"name": ctx.name, **values} if "name" in self.properties else values)
        if self.described:
            body["description"] = marks.marked(body.get("description", ""), ctx.token)
        return body

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if not ctx.progress.get("sent"):
            self.finish(ctx, thing)
        row = self.get(ctx, thing)
        return self.outcome(ctx, row, sent=True, data=self.noted(row, thing.values))

    def find(self, ctx: Context, values: Values) -> list[str]:
        if not self.described:
            return []
        description = self.create_body(ctx, values)["description"]
        query = {"description": description}
        rows = ctx.cloud.rows(self.service, self.url(values), self.plural, query, microversion=self.microversion)
        ours = [row for row in rows if marks.carries(row.get("description"), ctx.token)]  # a filter may be ignored
        return [row["id"] for row in sorted(ours, key=lambda row: row.get("created_at") or "")]

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        return self.observe_row(ctx, thing, self.get(ctx, thing))

    def observe_row(self, ctx: Context, thing: Thing, row: Values) -> Observation:
        """Return what the row shows about the thing."""
        values = self.seen(row, thing.values)
        if "description" in values:
            recorded = thing.values["description"]
            intact = values["description"] == marks.marked(recorded, ctx.token)
            values["description"] = recorded if intact else marks.unmarked(values["description"])
        values = {name: self._as_recorded(name, value, thing.values[name]) for name, value in values.items()}
        problem = self.problem(row)
        health = Health.BROKEN if problem else Health.HEALTHY
        return Observation(
            health, problem, values, self.exposed(ctx, row), complete=not problem, building=self.building(row)
        )

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        row = self.get(ctx, thing)
        return self.exposed(ctx, row) | {name: self.fetch(ctx, row, name) for name in names & self.fetched}

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        body = {} if ctx.progress.get("sent") else self.update_body(ctx, thing, change)
        return self.outcome(ctx, self.put(ctx, thing, body) if body else self.get(ctx, thing), sent=True)

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        names = [name for name in self.properties if name in change.names and self.properties[name].updatable]
        wanted = {name: change.values[name] for name in names if name in change.values}
        left_out = {name: self.reset(ctx, name) for name in names if name not in wanted and name not in self.sticky}
        return self.fields(ctx, left_out | wanted)  # a new description needs no token: the id is known by now

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        row = self.get(ctx, thing)
        names = [name for name in change.names if name in self.properties and not has_unknown(change.values.get(name))]
        return [name for name in names if self.satisfies(ctx, row, name, change.values)]

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        twin = None if has_unknown(values) else self.twin(ctx, values)
        return [taking_over(self.kind, twin["id"], self.singular.replace("_", " "))] if twin else []

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        if not (names := sorted(change.names & self.interrupting.keys())):
            return []
        row, values = self.get(ctx, thing), change.values
        disturbed = [name for name in names if has_unknown(values.get(name)) or self.disturbs(ctx, row, name, values)]
        clauses = dict.fromkeys(self.interrupting[name] for name in disturbed)
        return [Effect(Impact.INTERRUPTS, clause) for clause in clauses]

    def reset(self, ctx: Context, name: str) -> Any:
        """Return what a property goes back to once it is left out."""
        if name in self.resets:
            return self.resets[name]
        return {"name": ctx.name, "description": ""}.get(name, _empty(self.properties[name]))

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return super().predict(values, thing, changed | {self.renamed.get(name, name) for name in changed})

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        self.send_delete(ctx, thing)
        return Done()

    def send_delete(self, ctx: Context, thing: Thing, params: Values | None = None) -> None:
        """Send the DELETE. A 404 that does not name the thing may be about a part of it, so a look decides."""
        try:
            url = self.url(thing.values, thing.physical_id)
            ctx.cloud.call(self.service, "DELETE", url, params=params, microversion=self.microversion)
        except NotFound as error:
            if thing.physical_id in str(error):
                raise
            self.get(ctx, thing)
            raise about_something_else(error) from None

    def url(self, values: Values, *segments: str) -> str:
        parents = {name: quote(str(value), safe="") for name, value in values.items() if f"{{{name}}}" in self.path}
        try:
            collection = self.path.format_map(parents)
        except KeyError as missing:
            raise Failure(f"{self.type_name} cannot be found by its id alone: {missing} is needed too.") from None
        return "/".join([collection, *(quote(segment, safe="") for segment in segments)])

    def get(self, ctx: Context, thing: Thing) -> Values:
        return self._exchange(ctx, "GET", self.url(thing.values, thing.physical_id))

    def post(self, ctx: Context, values: Values, body: Values) -> Values:
        return self._exchange(ctx, "POST", self.url(values), body)

    def put(self, ctx: Context, thing: Thing, body: Values) -> Values:
        try:
            return self._exchange(ctx, self.update_method, self.url(thing.values, thing.physical_id), body)
        except NotFound as error:
            self.get(ctx, thing)
            raise about_something_else(error) from None

    def outcome(self, ctx: Context, row: Values, *, sent: bool = False, data: Values | None = None) -> Done | NotYet:
        """Return the answer of an action that has made its calls and last saw `row`."""
        if problem := self.problem(row):
            raise Failure(problem)
        if self.busy(row):
            return NotYet("the cloud is working on it", physical_id=row["id"], progress={"sent": sent})
        return Done(row["id"], self.exposed(ctx, row), data)

    def _exchange(self, ctx: Context, method: str, url: str, body: Values | None = None) -> Values:
        wrapped = {self.singular: body} if self.singular and body is not None else body
        answer: Values = ctx.cloud.call(self.service, method, url, wrapped, microversion=self.microversion)
        return answer[self.singular] if self.singular else answer

    def _as_recorded(self, name: str, value: Any, recorded: Any) -> Any:
        both_empty = value in (None, "", [], {}) and recorded in ("", [], {})
        return recorded if both_empty or self.properties[name].same(value, recorded) else value

    def _description_was_cut(self, ctx: Context, values: Values) -> bool:
        updatable = "description" in values and self.properties["description"].updatable
        return self.described and updatable and not marks.fits(values["description"], ctx.token)


def about_something_else(error: NotFound) -> CloudError:
    """Return a 404 about something that a request names as a plain error, lest the thing itself be taken for gone."""
    return CloudError(str(error), status=error.status, kind=error.kind, request_id=error.request_id)


def held_by_blockers(kind: ResourceType, ctx: Context, thing: Thing, error: CloudError) -> CloudError:
    """Return a refused delete's error, as `InUse` if the service says 400 or 403 for a thing that has blockers."""
    if error.status in (400, 403) and kind.blockers(ctx, thing):
        return InUse(str(error), status=error.status, kind=error.kind, request_id=error.request_id)
    return error


def going_along(kind: str, rows: Iterable[Values], noun: str = "") -> list[Effect]:
    """Return the effects of a delete that the cloud carries on to these parts, whoever made them.

    The engine leaves out the second effect of each part that is the stack's own.
    """
    named = [(f"{noun or kind} {row.get('name') or row['id']}", row["id"]) for row in rows]
    return [
        *(Effect(Impact.DESTROYS, f"its {name} is deleted with it", part, kind) for name, part in named),
        *(Effect(Impact.REACHES, f"the {name} is not the stack's own", part, kind) for name, part in named),
    ]


def taking_over(kind: str, physical_id: str, noun: str = "") -> Effect:
    """Return the effect of a create that finds its thing there already, exactly as wanted."""
    detail = f"it takes over the {noun or kind} that is there already, which is deleted with it from now on"
    return Effect(Impact.REACHES, detail, physical_id, kind, takes_over=True)


def _is_empty(value: Any) -> bool:
    return value is False or value in (None, "", [], {})


def _empty(declared: Property) -> Any:
    if isinstance(declared, ListOf):
        return []
    if isinstance(declared, Map):
        return {}
    return False if isinstance(declared, Boolean) else None
