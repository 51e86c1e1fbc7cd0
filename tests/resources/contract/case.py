"""What a file in `cases/` declares: `CASES = [Case(...), ...]`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field


@dataclass(frozen=True)
class Ref:
    """Like `get_resource`, or with an attribute like `get_attr`, for an entry of `Case.given`."""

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
    update: dict | None = None  # laid over `create`; reached in place, and then left again
    one_way: bool = False  # the update cannot be undone in place
    replace: dict | None = None  # laid over `create`; every name in it forces a replacement
    drift: Callable | None = None  # changes the thing behind the type's back
    drifted: tuple[str, ...] = ()  # the properties that then differ, and that an update puts back
    look: Callable | None = None  # asks the cloud itself; its answer is compared with the next three
    created: object = None  # after the create, and after the drift is put back
    updated: object = None
    reset: object = None  # after the update is left again; by default `created`
    findable: bool = True  # False: `find` must answer nothing, and a second `create` must be harmless
    vanishes: bool = True  # False: looking cannot tell that it was deleted
    admin: bool = False
    needs: tuple[str, ...] = ()  # "dns", "network:qos" or "compute:2.52"; skipped on a cloud without it


def put(service, path, body):
    """A `drift` that is one PUT. `{id}` in the path is the physical id, and `{name}` a property's value."""
    return lambda cloud, thing: cloud.call(service, "PUT", _filled(path, thing), body)


def fields(service, path, key, *names):
    """A `look` that gives some fields of one GET's answer, as a list."""

    def look(cloud, thing):
        answer = cloud.call(service, "GET", _filled(path, thing))
        return [(answer[key] if key else answer)[name] for name in names]

    return look


def _filled(path, thing):
    return path.format_map({**thing.values, "id": thing.physical_id})
