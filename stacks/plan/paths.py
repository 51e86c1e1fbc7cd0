"""A path is a place in the tree, such as "workers/3/port". The root is ""."""

from collections.abc import Iterable, Iterator


def join(parent: str, name: str) -> str:
    return f"{parent}/{name}" if parent else name


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(path: str) -> Iterator[str]:
    """The containers around a path, innermost first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def moved_path(path: str, old: str, new: str) -> str:
    """Return where a path is once `old` has moved to `new`."""
    return new + path.removeprefix(old) if path and within(path, old) else path


def within(path: str, top: str) -> bool:
    return not top or path == top or path.startswith(f"{top}/")


def within_any(path: str, tops: Iterable[str]) -> bool:
    return any(within(path, top) for top in tops)
