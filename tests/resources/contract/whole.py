"""Compares all that a service says about a thing, before and after an update."""

import json
from dataclasses import replace

# What a service changes by itself, or with every write or answer.
BOOKKEEPING = {
    *("updated", "updated_at", "revision_number", "version", "serial", "timestamp", "operating_status"),
    *("date", "last-modified", "x-timestamp", "x-trans-id", "x-openstack-request-id"),
}


class Recording:
    """A cloud that keeps each answer as the service gave it."""

    def __init__(self, cloud):
        self._cloud = cloud
        self.answers = {}

    def __getattr__(self, name):
        return getattr(self._cloud, name)

    def call(self, service, method, path, *args, **kwargs):
        return self._kept(path, self._cloud.call(service, method, path, *args, **kwargs))

    def rows(self, service, path, key, *args, **kwargs):
        return self._kept(path, {key: self._cloud.rows(service, path, key, *args, **kwargs)})[key]

    def head(self, service, path):
        return self._kept(path, self._cloud.head(service, path))

    def _kept(self, path, answer):
        self.answers[path] = json.loads(json.dumps(answer, default=dict))
        return answer


def whole(made):
    """Returns, by path, every answer that the type gets when it observes the thing."""
    cloud = Recording(made.ctx.cloud)
    made.kind.observe(replace(made.ctx, cloud=cloud), made.thing)
    assert cloud.answers
    return cloud.answers


def differences(before, after, meant):
    """Returns the old and the new value of each field that differs, unless it is in or under one that is `meant`."""
    both = before.keys() & after.keys()
    return {
        way: pair for path in both for way, pair in _differing(before[path], after[path], meant | BOOKKEEPING, path)
    }


def _differing(old, new, meant, way):
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {*old, *new} - meant:
            yield from _differing(old.get(name), new.get(name), meant, f"{way} {name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for one, other in zip(sorted(old, key=_identity), sorted(new, key=_identity), strict=True):
            yield from _differing(one, other, meant, way)
    elif old != new:
        yield way, (old, new)


def _identity(item):
    return str(item["id"]) if isinstance(item, dict) and "id" in item else json.dumps(item, sort_keys=True)
