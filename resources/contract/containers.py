"""Types whose work is to hold other resources. They return their members as data, and change nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from resources.contract.context import Cloud
from resources.contract.errors import Failure
from resources.contract.types import Declaration
from resources.values import Values


@dataclass(frozen=True)
class Member:
    """A child's definition. Its values are final: functions in them are not evaluated."""

    type_name: str  # anything that a template could name: a type, a registry entry or a file
    properties: Values = field(default_factory=dict)
    metadata: Values = field(default_factory=dict)
    depends_on: tuple[str, ...] = ()
    deletion_policy: str = ""
    update_policy: Values = field(default_factory=dict)
    for_template: Values | None = None  # if the type is mapped to a template: these, and the properties it declares


@dataclass(frozen=True)
class Existing:
    """A member that has a record."""

    reference: Any  # what `get_resource` gives
    failed: bool = False  # its last action failed, or it is broken, missing or marked unhealthy
    ids: frozenset[str] = frozenset()  # of all its own things, nested, unfinished and replaced ones too, and its stack


@dataclass(frozen=True)
class Group:
    """All that a container decides from."""

    values: Values
    old: Values | None = None  # the values with which it last completed
    policy: Values = field(default_factory=dict)  # `update_policy`, cleaned, with defaults
    state: Values = field(default_factory=dict)  # capacity, names, removals, cooldown: kept outside revisions
    existing: Mapping[str, Existing] = field(default_factory=dict)  # oldest first
    built: frozenset[str] = frozenset()  # the members of this operation's finished batches
    related: Mapping[str, Values] = field(default_factory=dict)  # data, values, "Metadata" and "Written", by id
    sources: str = ""  # a digest of the files and environments: if it is unchanged, so are the members' templates
    token: str = ""  # a UUID that is the same for the container's whole life
    now: float = 0.0


@dataclass(frozen=True)
class Expansion:
    """The next batch. An existing member that is neither in `members` nor `held` is removed."""

    members: Mapping[str, Member]
    state: Values = field(default_factory=dict)  # committed before the batch starts
    held: frozenset[str] = frozenset()  # left as they are for now
    more: bool = False  # build, clean up, pause if anything changed, then expand again
    pause: float = 0.0
    later: Sequence[Mapping[str, Member]] = ()  # with `more`: the batches to do next, before expanding again


class Members(Protocol):
    """A container's members, in the order of its last expansion."""

    @property
    def names(self) -> Sequence[str]: ...

    def reference(self, name: str) -> Any: ...

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        """`get_attr: [name, *path]`."""


class ContainerType(Declaration):
    def expand(self, group: Group) -> Expansion:
        """Given the state that it returned, and nothing else new, it returns the same again.

        The last batch lists every member. Values may be `Unknown`: raise `Undecided` if the names depend on one.
        """
        raise NotImplementedError

    def related(self, values: Values) -> Iterable[str]:
        """The ids or references of the stack's resources that `expand` reads, such as a launch configuration."""
        return ()

    def lacks(self, values: Values, state: Values) -> bool:
        """True if `expand` needs something from the cloud that the state does not have yet."""
        return False

    def learn(self, cloud: Cloud, values: Values) -> Values:
        """Return what to add to the state when it `lacks` something. Looks at the cloud, and changes nothing."""
        return {}

    def sample(self, values: Values) -> Mapping[str, Member]:
        """For validation: one member per distinct definition, even at size 0. Values may be `Unknown`."""
        raise NotImplementedError

    def samples(self, group: Group) -> Iterator[Mapping[str, Member]]:
        """Yield, for validation, the members that will exist under their own names, in parts shaped like `sample`.

        A type needs this only if its members' names matter, as where an index goes into their properties.
        """
        yield self.sample(group.values)

    def attribute(self, values: Values, state: Values, members: Members, path: Sequence[Any]) -> Any:
        """`get_attr: [this, *path]`. Raises `Failure` if there is no such attribute."""
        raise NotImplementedError

    def adjust(self, group: Group, request: Values) -> Values:
        """The state after a scaling request. Raises `Failure` to refuse it, as during a cooldown."""
        raise Failure(f"{self.type_name} cannot be scaled")
