"""What a type is handed. None of it may be changed in place."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from resources.contract.orchestration import Regions
from resources.contract.store import Store
from resources.values import Values


@dataclass(frozen=True)
class Match:
    id: str
    name: str


class Cloud(Protocol):
    """One tenant of one cloud. Safe to share between threads.

    `service` is a catalog type ("network", "compute", "block-storage", "image"), and `path` is relative to its
    versioned endpoint ("/ports"). An error is raised as a `CloudError`.
    """

    @property
    def tenant(self) -> str: ...

    @property
    def user(self) -> str:
        """The id of the user on whose rights the calls are made."""

    @property
    def region(self) -> str: ...

    def call(
        self,
        service: str,
        method: str,
        path: str,
        body: Any = None,
        *,
        params: Values | None = None,
        headers: Values | None = None,
        microversion: str | None = None,
    ) -> Any:
        """The answer's JSON, or None if it has none."""

    def endpoint(self, service: str) -> str:
        """The URL that paths are relative to."""

    def head(self, service: str, path: str) -> Values:
        """The answer's headers, with names in lower case."""

    def download(self, service: str, path: str, media: str) -> bytes:
        """The answer's body, which must be of this media type."""

    def rows(
        self, service: str, path: str, key: str, params: Values | None = None, *, microversion: str | None = None
    ) -> list[dict[str, Any]]:
        """The list under `key`, through all its pages."""

    def lookup(self, kind: str, text: str | None = None) -> list[Match]:
        """The things of a kind ("network", "image") whose id or name is `text`; all of them if it is None."""

    def supports(self, service: str, *, extension: str | None = None, microversion: str | None = None) -> bool: ...


class Urls(Protocol):
    """Addresses for guests. Each is a credential for one record, and is marked secret."""

    def signal(self) -> str:
        """A POST or PUT of JSON here reaches the type's `signal`."""

    def metadata(self) -> str:
        """A GET here returns the type's `metadata`."""


@dataclass(frozen=True, slots=True)
class Context:
    cloud: Cloud
    store: Store
    urls: Urls
    token: str  # a UUID, committed before `create` is called and never reused; `find` looks for it
    name: str  # the name to give the thing if the template gives none; the same for its whole life
    resource_name: str = ""
    stack_name: str = ""
    stack_id: str = ""
    metadata: Values = field(default_factory=dict)  # the resource's `metadata` section
    progress: Values = field(default_factory=dict)  # from this action's last `NotYet`
    started: float = 0.0  # when this action began, in seconds since the epoch
    now: float = 0.0
    snapshot_first: bool = False  # the deletion policy is Snapshot
    regions: Regions | None = None


@dataclass(frozen=True, slots=True)
class Thing:
    """Something that exists, as recorded. `values` has defaults and ids; an unset property is absent."""

    physical_id: str
    values: Values
    attributes: Values = field(default_factory=dict)
    data: Values = field(default_factory=dict)  # the type's own notes, stored encrypted


@dataclass(frozen=True, slots=True)
class Change:
    """The values to reach from `Thing.values`. A name that is not in `values` is to be reset.

    A name may be here although its recorded value is the same: it drifted, was released, or an earlier attempt
    left it in doubt.
    """

    values: Values
    names: frozenset[str]
    restoring: frozenset[str] = frozenset()  # those that bring back a snapshot, even if the thing is from that one
