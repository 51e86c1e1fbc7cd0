"""The base of every resource type."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, ClassVar, Literal

from resources.contract.answers import Blocker, Done, Health, NotYet, Observation, Received
from resources.contract.claims import Claim
from resources.contract.context import Change, Context, Thing
from resources.contract.effects import Effect
from resources.contract.errors import Failure
from resources.contract.quotas import QuotaUse
from resources.schema import Attribute, Flaw, Schema
from resources.values import UNKNOWN, Values


class Declaration:
    """What templates may write. The docstring is the type's description. One instance serves all threads."""

    type_name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()  # other spellings of the same implementation
    properties: ClassVar[Schema] = {}
    attributes: ClassVar[Mapping[str, Attribute]] = {}
    update_policy: ClassVar[Schema] = {}
    any_property: ClassVar[bool] = False  # takes whatever is written, and changes it in place
    any_attribute: ClassVar[bool] = False  # has attributes that are not declared
    names_template: ClassVar[bool] = False  # Anneal's own: the template at its TemplateURL takes its place

    def translate(self, given: Values) -> Values:
        """Rewrites deprecated forms that are more than another name. Runs first, on unchecked values."""
        return given

    def check(self, written: Values) -> Iterable[Flaw]:
        """Rules that span properties. Values are clean, without defaults, and any of them may be `Unknown`."""
        return ()

    def check_among(self, written: Values, sibling: Callable[[Any], Values]) -> Iterable[Flaw]:
        """Rules that span resources. Given a `get_resource`, `sibling` has that one's values, if they can be told."""
        return ()

    def provides(self, written: Values) -> Iterable[Hashable]:
        """Tags for `awaits`. Here `get_resource: x` is an `Unknown` that equals any other mention of x."""
        return ()

    def awaits(self, written: Values) -> Iterable[Hashable]:
        """Dependencies that templates leave unsaid: waits for the siblings that provide any of these tags."""
        return ()


class ResourceType(Declaration):
    """One kind of thing. No function sleeps: slow work answers `NotYet`.

    `create` is repeated only if `find` finds nothing. Any other function may be called again after a crash, with or
    without its progress, so it looks at what is there and does only what is still missing.
    """

    kind: ClassVar[str] = ""  # what a `Reference` calls these
    service: ClassVar[str] = ""  # the catalog type that it needs
    extension: ClassVar[str] = ""  # the alias of an extension that this service must have
    admin_only: ClassVar[bool] = False  # the service's default policy lets only an admin make one
    pure: ClassVar[bool] = False  # uses neither cloud nor store, so it needs no intent and no thread
    holds_data: ClassVar[bool] = False
    can_snapshot: ClassVar[bool] = False  # honours the deletion policy Snapshot
    restores_again: ClassVar[bool] = False  # heeds `Change.restoring`; if not, restoring twice replaces the thing
    hindered: ClassVar[frozenset[str]] = frozenset()  # the properties whose update other things can stand against
    tidies_without_id: ClassVar[bool] = False  # `delete` is also called, with an empty id, if a create made only parts
    goes_with: ClassVar[tuple[str, ...]] = ()  # the properties that name a thing whose delete takes this one along
    acts_on: ClassVar[tuple[str, ...]] = ()  # the properties that name a parent which takes one change at a time
    found_by_name: ClassVar[bool] = False  # `find` goes by `name`, so steps on namesakes take turns
    lists_losses: ClassVar[bool] = False  # its data is all in other things, which `delete_effects` names
    known_by: ClassVar[Literal["id", "name", "resource_name"]] = "id"  # or `get_resource` gives that field of `Context`

    def declares(self, function: str) -> bool:
        """True if the type has its own version of the named function. The engine does not ask the default one."""
        return getattr(type(self), function) is not getattr(ResourceType, function)

    def polls(self, values: Values) -> bool:
        """True if a `pure` type reads from the cloud for these values after all, so that its calls need a thread."""
        return False

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        """Makes at most one thing, carrying `ctx.token`, and returns its id. Further steps belong in `settle`."""
        raise NotImplementedError

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Finishes a create that answered `NotYet`, was cut off, or was found by its token."""
        return Done()

    def find(self, ctx: Context, values: Values) -> list[str]:
        """The ids of what `create` made with `ctx.token`, oldest first. More than one are twins."""
        return []

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        """Changes nothing. `NotFound` means missing; any other error means unknown."""
        return Observation(Health.HEALTHY)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        return Done()

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """`NotFound` means done. Raises `InUse` if something holds the thing."""
        return Done()

    def abandon(self, ctx: Context, thing: Thing) -> None:
        """Nobody waits for the last `NotYet` any longer. Uses only the store."""

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        """The changed names that cannot be changed in place. Pure; values may be `Unknown`."""
        return [n for n in change.names if n in self.properties and not self.properties[n].updatable]

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Return those of the changed names that the thing is seen to satisfy as it is. Changes nothing.

        It is asked before a change replaces the thing, about the names that force that. If the thing satisfies them
        all, as a volume does the zone that it is in, it is kept.
        """
        return ()

    def impossible(self, thing: Thing, change: Change) -> Mapping[str, str]:
        """Return why, for each changed name that the cloud can never reach, such as a smaller size. Pure.

        An update stops there, and a rollback leaves the value as it is. `thing.values` has what was last seen.
        """
        return {}

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        """Return what `create` would take from, or do to, things that exist. May look, and changes nothing."""
        return ()

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        """Return what `update` would interrupt, destroy or wipe. May look, and changes nothing.

        In a preview, values may be `Unknown`: say what may happen.
        """
        return ()

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        """Return what `delete` would do beyond destroying the thing and, with `holds_data`, losing its data.

        May look, and changes nothing.
        """
        return ()

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        """Return what such a thing, and all that is made for it, takes of the quotas. Pure; values may be `Unknown`."""
        return ()

    def always_replaced(self, values: Values) -> bool:
        """Whether the template asks for a new one in every update."""
        return False

    def must_update(self, thing: Thing, *, acted: bool) -> bool | str:
        """Whether, or why, `update` is needed although no value differs. `acted`: this operation made or updated it."""
        return False

    def copies_metadata(self, values: Values) -> bool:
        """Whether the cloud has a copy of the resource's `metadata` section, so that a change to it needs `update`."""
        return False

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        """For a preview, the attributes after a create (no `thing`) or an update. Those left out are unknown."""
        if thing is None:
            return {}
        moving = changed | {name for name, declared in self.attributes.items() if declared.volatile}
        return {name: UNKNOWN if name in moving else value for name, value in thing.attributes.items()}

    def reference(self, thing: Thing) -> Any:
        """What `get_resource` gives."""
        return thing.physical_id

    def attribute(self, thing: Thing, name: str) -> Any:
        """What `get_attr` gives. Pure."""
        return thing.attributes.get(name)

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        """Fresh values of volatile attributes, at least the named ones."""
        return self.observe(ctx, thing).attributes

    def claims(self, values: Values) -> Iterable[Claim]:
        """Pure. Claims nothing where a value is `Unknown`."""
        return ()

    def draws_on(self, values: Values) -> Iterable[str]:
        """Ids of things from whose ranges the cloud picks an address for a new one, as a port's network. Pure."""
        return ()

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        """Gives up a releasable claim. Done if the thing does not hold it."""
        raise Failure(f"{self.type_name} cannot release {claim}")

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        """The claim whose release removes a blocker that this thing made for itself, such as a server's own port."""
        return None

    def needs_alive(self, thing: Thing) -> Iterable[str]:
        """Ids of things that must still work while this one is deleted, such as a DELETE deployment's server."""
        return ()

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        """What would make the cloud refuse a delete now."""
        return []

    def hindrances(self, ctx: Context, thing: Thing, change: Change) -> list[Blocker]:
        """What would make the cloud refuse this update now. Asked only if it changes something in `hindered`."""
        return []

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        """What made a create or an update toward `values` fail, such as the port that has the address."""
        return []

    def signal(self, ctx: Context, thing: Thing, message: Any) -> Received:
        """Runs in the request and uses only the store. A `Failure` is the sender's mistake."""
        raise Failure(f"{self.type_name} takes no signals")

    def metadata(self, ctx: Context, thing: Thing) -> Values:
        """What a guest polls. Runs in the request and uses only the store."""
        return ctx.metadata

    def suspend(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return Done()

    def resume(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return Done()

    def snapshot(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """`ctx.token` is the snapshot's own. The answer's `data` is kept with the snapshot, not with the thing."""
        return Done()

    def restored(self, written: Values, snapshot: Values) -> Values:
        """The properties that bring back what `snapshot` saved."""
        return written

    def delete_snapshot(self, ctx: Context, snapshot: Values) -> Done | NotYet:
        return Done()
