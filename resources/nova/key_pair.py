"""OS::Nova::KeyPair."""

from collections.abc import Iterable

from resources.contract import (
    Blocker,
    Change,
    Claim,
    Context,
    Done,
    Failure,
    Health,
    LeftBehind,
    NotYet,
    Observation,
    QuotaUse,
    Thing,
)
from resources.nova import api, keys, obstacles
from resources.nova.unmarked import Unmarked
from resources.rest import SHOW
from resources.schema import Attribute, Boolean, Text
from resources.values import Secret, Values, has_unknown, secret

HIDDEN = "hidden-name-"  # with the token, the id of a key whose name is secret: ids are shown to everybody
ANOTHER_USERS = "It belongs to another user, whose keys only an admin can see or delete."


class KeyPair(Unmarked):
    """A public key that servers can be given. One is generated if the template has none."""

    type_name = "OS::Nova::KeyPair"
    kind = "keypair"
    service = "compute"
    properties = {
        "name": Text(doc="Its name, which is also its id.", required=True, min_length=1, max_length=255),
        "public_key": Text(doc="The key to import."),
        "save_private_key": Boolean(doc="Whether a generated private key is kept as an attribute.", default=False),
        "type": Text(doc="The kind of key.", allowed=("ssh", "x509")),
        "user": Text(doc="The name or id of the user who is to own it. For admins."),
    }
    attributes = {
        "public_key": Attribute("The public key."),
        "private_key": Attribute("The generated private key, if it was saved; otherwise empty.", secret=True),
        "show": SHOW,
    }

    def claims(self, values: Values) -> Iterable[Claim]:
        name, user = values.get("name"), values.get("user")
        if name and not has_unknown([name, user]):
            yield Claim("key name", f"{name} of {user}" if user else name, "name")

    def namesakes(self, ctx: Context, values: Values) -> list[str]:
        with api.refusing(404):
            return [_get(ctx, values["name"], values)["name"]]
        return []

    def find(self, ctx: Context, values: Values) -> list[str]:
        public = (values.get("public_key") or _generated(ctx).get("public_key", "")).strip()
        ours = [name for name in super().find(ctx, values) if _get(ctx, name, values)["public_key"].strip() == public]
        return [_id(ctx, values) for _ in ours]

    def make(self, ctx: Context, values: Values) -> str:
        if not (values.get("public_key") or _generated(ctx)):  # stored first, so that a lost reply loses no key
            public, private = keys.generate(values.get("type", "ssh"), values["name"])
            kept = secret(private) if values["save_private_key"] else ""
            ctx.store.post(ctx.token, {"public_key": public, "private_key": kept})
        body = {"name": values["name"], "public_key": values.get("public_key") or _generated(ctx)["public_key"]}
        body |= _owner(ctx, values) | ({"type": values["type"]} if "type" in values else {})
        ctx.cloud.call("compute", "POST", "/os-keypairs", {"keypair": body}, microversion="2.10")
        return _id(ctx, values)

    def reference(self, thing: Thing) -> str:
        return _name(thing)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        row = _get(ctx, _name(thing), thing.values)
        private = _generated(ctx).get("private_key", "")
        data = {"fingerprint": row["fingerprint"], "owner": row["user_id"]}
        return Done(attributes={**_exposed(row), "private_key": private}, data=data)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        if (row := _seen(ctx, thing)) is None:
            return Observation(Health.UNKNOWN, ANOTHER_USERS)
        if _is_another(row, thing):
            return Observation(Health.MISSING, "Another key has taken its name.")
        return Observation(Health.HEALTHY, attributes=_exposed(row), complete=True)

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        row, values = _seen(ctx, thing), change.values
        if row is None or _is_another(row, thing) or has_unknown(dict(values)):
            return []
        public = values.get("public_key", "")
        saves = values["save_private_key"] and not public  # an imported key has no private half to save
        holds = {
            "public_key": public.split()[:2] == row["public_key"].split()[:2]
            if row.get("type") == "ssh"  # what follows is a comment
            else public.strip() == row["public_key"].strip(),
            "name": values["name"] == row["name"],
            "type": values.get("type", "ssh") == row.get("type"),
            "save_private_key": saves == bool(thing.attributes.get("private_key")),
            "user": "user" in change.names and _owner(ctx, values) == {"user_id": row["user_id"]},
        }
        return [name for name in change.names if holds.get(name)]

    def remove(self, ctx: Context, thing: Thing) -> None:
        if (row := _seen(ctx, thing)) is None:  # it costs the project nothing, so it must not hold up a delete
            ctx.store.empty(ctx.token)
            raise LeftBehind(ANOTHER_USERS)
        if not _is_another(row, thing):
            url, owner = api.path("os-keypairs", _name(thing)), _owner(ctx, thing.values, thing.data.get("owner"))
            ctx.cloud.call("compute", "DELETE", url, params=owner, microversion="2.10")

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        return [] if values.get("user") else [QuotaUse("compute", "key_pairs")]  # each user has their own

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        taken = [Blocker("keypair", name, name, relation="has this name") for name in self.namesakes(ctx, values)]
        return taken or obstacles.quota(error, "key_pairs")


def _id(ctx: Context, values: Values) -> str:
    name: str = values["name"]
    return HIDDEN + ctx.token if isinstance(name, Secret) else name


def _name(thing: Thing) -> str:
    name: str = thing.values.get("name", thing.physical_id)
    return name if thing.physical_id.startswith(HIDDEN) else thing.physical_id


def _get(ctx: Context, name: str, values: Values, known_owner: str | None = None) -> Values:
    url, owner = api.path("os-keypairs", name), _owner(ctx, values, known_owner)
    row: Values = ctx.cloud.call("compute", "GET", url, params=owner, microversion="2.10")["keypair"]
    return row


def _seen(ctx: Context, thing: Thing) -> Values | None:
    """None if it is another user's. Asked without its owner, Nova would call that one missing."""
    owner = thing.data.get("owner")
    with api.refusing(*([403] if owner else [])):
        return _get(ctx, _name(thing), thing.values, owner)
    return None


def _owner(ctx: Context, values: Values, known: str | None = None) -> dict[str, str]:
    if known:
        return {"user_id": known}
    if not (user := values.get("user")):
        return {}
    named = []
    with api.refusing(403, 404):  # whoever may not list users can still give an id
        named = [row["id"] for row in ctx.cloud.rows("identity", "/users", "users", {"name": user})]
    if len(named) > 1:
        raise Failure(f"Several users are called {user}: {', '.join(named)}. Give an id.")
    return {"user_id": named[0] if named else user}


def _generated(ctx: Context) -> Values:
    return next((note for note in ctx.store.messages(ctx.token) if "public_key" in note), {})


def _is_another(row: Values, thing: Thing) -> bool:
    return bool(thing.data.get("fingerprint", row["fingerprint"]) != row["fingerprint"])


def _exposed(row: Values) -> Values:
    return {"public_key": row["public_key"], "show": row}
