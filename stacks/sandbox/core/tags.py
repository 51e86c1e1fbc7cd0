"""The four filters on tags, which Neutron and Nova read alike."""

from collections.abc import Iterable

TAG_FILTERS = {"tags", "tags-any", "not-tags", "not-tags-any"}


def passes(tags: Iterable[str], name: str, wanted: str) -> bool:
    """`name` is the filter's, and `wanted` its tags with commas between them."""
    asked = set(wanted.split(","))
    found = not asked.isdisjoint(tags) if name.endswith("-any") else asked.issubset(tags)
    return found != name.startswith("not-")
