"""What a file in `cases/` declares: `CASES = [Case(...), ...]`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import reduce


@dataclass(frozen=True)
class Ref:
    """Like `get_resource`, or with an attribute like `get_attr`, for an entry of `Case.given` or `Case.outside`."""

    name: str
    attribute: str = ""


@dataclass(frozen=True)
class Unique:
    """A name that no other test uses, the same throughout one test."""

    prefix: str
    ending: str = ""


@dataclass(frozen=True)
class Case:
    """Properties are written as in a template. Callables get the `Cloud` and the `Thing`."""

    type_name: str
    create: dict
    _: KW_ONLY
    label: str = ""  # tells several cases of one type apart
    given: dict[str, tuple[str, dict]] = field(default_factory=dict)  # name: (type, properties), made first, in order
    slow: tuple[str, ...] = ()  # the first entries of `given`, if a real cloud should make them once for all cases
    outside: dict[str, Callable] = field(default_factory=dict)  # name: one of outside.py, for what no type makes
    guest: Callable | None = None  # gets the scene once all that is made, and sends what the create will wait for
    update: dict | None = None  # laid over `create`; reached in place, and then left again
    one_way: bool = False  # the update cannot be undone in place
    touches: tuple[str, ...] = ()  # the service's fields that the update changes, besides those named as its properties
    by_hand: Callable | None = None  # before the update, sets fields that no property gives; they must outlive it
    replace: dict | None = None  # laid over `create`; every name in it forces a replacement
    drift: Callable | None = None  # changes the thing behind the type's back
    drifted: tuple[str, ...] = ()  # the properties that then differ, and that an update puts back
    look: Callable | None = None  # asks the cloud itself; its answer is compared with the next three
    created: object = None  # after the create, and after the drift is put back
    updated: object = None
    reset: object = None  # after the update is left again; by default `created`
    unseen: tuple[str, ...] = ()  # properties of `create` that the service never shows again
    findable: bool = True  # False: `find` must answer nothing, and a second `create` must be harmless
    vanishes: bool = True  # False: looking cannot tell that it was deleted
    admin: bool = False
    needs: tuple[str, ...] = ()  # "dns", "network:qos", "compute:2.52" or "backups"; skipped on a cloud without it

    @property
    def name(self):
        return f"{self.type_name}-{self.label}".rstrip("-").replace("::", ".")


def put(service, path, body):
    """A `drift` that is one PUT. `{id}` in the path is the physical id, and `{name}` a property's value."""
    return lambda cloud, thing: cloud.call(service, "PUT", _filled(path, thing), body)


def fields(service, path, key, *names):
    """A `look` that gives some fields of one GET's answer, as a list."""

    def look(cloud, thing):
        answer = cloud.call(service, "GET", _filled(path, thing))
        return [(answer[key] if key else answer)[name] for name in names]

    return look


def showing(service, path, key, created, updated=None, microversion=None):
    """A case's `look`, `created` and `updated`, from fields of one GET's answer. `updated` is laid over `created`.

    A field such as "rule/query/0/op" leads into maps and lists.
    """

    def look(cloud, thing):
        answer = cloud.call(service, "GET", _filled(path, thing), microversion=microversion)
        return {name: reduce(_inside, name.split("/"), answer[key] if key else answer) for name in created}

    return {"look": look, "created": created, "updated": created | (updated or {})}


def _inside(value, step):
    return value[int(step) if isinstance(value, list) else step]


def _filled(path, thing):
    return path.format_map({**thing.values, "id": thing.physical_id})
