"""Values as templates and types see them: plain JSON data, some of it secret, some not known yet."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

Values = Mapping[str, Any]

MASK = "******"
SHORTEST_SCRUBBED = 4  # a shorter secret would match ordinary words
# So would these. As keys of a hidden map they are masked there, and are not looked for in other text.
COMMON_KEYS = frozenset(
    {"address", "data", "database", "description", "domain", "email", "host", "name", "password", "path", "port"}
    | {"project", "region", "secret", "size", "status", "token", "type", "user", "username", "value"}
)


class Secret:
    """Marks a scalar as secret. It still behaves as its plain self, so a type can send it as it is."""

    __slots__ = ()


class SecretText(Secret, str):
    __slots__ = ()

    def __repr__(self) -> str:
        return repr(MASK)


class SecretInteger(Secret, int):
    __slots__ = ()


class SecretFloat(Secret, float):
    __slots__ = ()


class Unknown(str):
    """Stands for a value that only applying will reveal. Two with the same text are the same value."""

    __slots__ = ()


UNKNOWN = Unknown("(known after apply)")

_SECRET_KINDS: dict[type, type] = {str: SecretText, int: SecretInteger, float: SecretFloat}
_MARKED = frozenset(_SECRET_KINDS.values())
_SEQUENCES = (list, tuple)
_HOLDERS = (dict, *_SEQUENCES)


def leaves(value: Any) -> list[Any]:
    """Every scalar in a value, keys included."""
    if not isinstance(value, _HOLDERS):
        return [value]
    found: list[Any] = []
    _gather(value, found)
    return found


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each scalar changed. A key is changed only if it is secret."""
    if isinstance(value, dict):
        return {change(k) if isinstance(k, Secret) else k: map_leaves(v, change) for k, v in value.items()}
    if isinstance(value, _SEQUENCES):
        return [map_leaves(item, change) for item in value]
    return change(value)


def has_unknown(value: Any) -> bool:
    return Unknown in map(type, leaves(value))


def has_secret(value: Any) -> bool:
    return not _MARKED.isdisjoint(map(type, leaves(value)))


def count_secrets(value: Any) -> int:
    return sum(map(_MARKED.__contains__, map(type, leaves(value))))


def secret(value: Any) -> Any:
    """The same value with every text and number in it marked secret."""
    if kind := _SECRET_KINDS.get(type(value)):
        return kind(value)
    return map_leaves(value, secret) if isinstance(value, _HOLDERS) else value


def hidden(value: Any) -> Any:
    """The value of a hidden parameter: like `secret`, and the keys of its maps are marked too."""
    return marked_keys(secret(value), lambda _: True)


def derived(result: Any, *sources: Any) -> Any:
    """`result`, marked secret if anything that it was computed from is. A key is marked if it came out of a secret."""
    if not has_secret(sources):
        return result
    if not isinstance(result, _HOLDERS):
        return secret(result)
    if all(isinstance(source, str) for source in sources):  # it was parsed from them
        return hidden(result)
    given, secret_keys = list(leaves(sources)), set[str]()
    secrets, public = ({leaf for leaf in given if type(leaf) is kind} for kind in (SecretText, str))
    _without_keys(sources, secret_keys)  # if there are any, a new key may have been computed from one
    return marked_keys(secret(result), lambda key: key in secrets or (bool(secret_keys) and key not in public))


def dig(value: Any, path: Sequence[Any], missing: Any = None) -> Any:
    """What is at `path` in a value. A path that leads nowhere gives `missing`."""
    for step in path:
        if isinstance(value, Unknown) or isinstance(step, Unknown):
            return UNKNOWN
        try:
            if isinstance(value, dict):
                value = value[str(step) if isinstance(step, int) else step]
            elif isinstance(value, list | tuple):
                value = value[int(step) if isinstance(step, str) else step]
            elif isinstance(value, str) and isinstance(step, int):
                value = derived(value[step], value)
            else:
                return missing
        except (LookupError, TypeError, ValueError):
            return missing
    return value


def plain(value: Any) -> Any:
    """The same value without marks, for a library that insists on exact types."""
    return map_leaves(value, _unmarked)


def masked(value: Any) -> Any:
    """The value as a page or a log may show it."""
    return map_leaves(value, lambda leaf: MASK if isinstance(leaf, Secret) else leaf)


def secrets_in(value: Any) -> set[str]:
    """The secrets in a value that are long enough to be recognised elsewhere."""
    texts = {str(_unmarked(leaf)) for leaf in leaves(value) if type(leaf) in _MARKED}
    if not texts.isdisjoint(COMMON_KEYS):
        texts -= COMMON_KEYS & keys_only(value)
    return {text for text in texts if len(text) >= SHORTEST_SCRUBBED}


def keys_only(value: Any) -> set[str]:
    """The secret texts that a value has as keys of its maps, and nowhere else."""
    keys: set[str] = set()
    others = {leaf for leaf in leaves(_without_keys(value, keys)) if type(leaf) is SecretText}
    return keys - others


def scrub(text: str, secrets: Iterable[str]) -> str:
    """Text from elsewhere, such as a cloud's error, with the given secrets masked."""
    for found in sorted((s for s in secrets if s in text), key=len, reverse=True):
        text = text.replace(found, MASK)
    return text


class SecretIndex:
    """Secrets by their last characters, so that scrubbing a short text costs the same however many there are."""

    def __init__(self) -> None:
        self._by_ending: dict[str, set[str]] = {}

    def add(self, secrets: Iterable[str]) -> None:
        """Each has at least `SHORTEST_SCRUBBED` characters, as those from `secrets_in` have."""
        for text in secrets:
            self._by_ending.setdefault(text[-SHORTEST_SCRUBBED:], set()).add(text)

    def candidates(self, text: str) -> list[str]:
        """Return some of the secrets, among them all that are in the text."""
        endings: Iterable[str] = self._by_ending
        if len(text) < len(self._by_ending):
            endings = {text[n : n + SHORTEST_SCRUBBED] for n in range(len(text))}
        return [found for ending in endings for found in self._by_ending.get(ending, ())]


def marked_like(value: Any, secrets: set[str]) -> Any:
    """Marks the texts that contain one of `secrets`, and the numbers and keys that are one.

    What a cloud or a guest echoes back has lost its mark.
    """

    def echoes(leaf: Any) -> bool:
        return any(text in leaf for text in secrets) if type(leaf) is str else str(leaf) in secrets

    if not secrets:
        return value
    return _with_echoed_keys(map_leaves(value, lambda x: secret(x) if echoes(x) else x), secrets)


def marked_keys(value: Any, is_secret: Callable[[str], bool]) -> Any:
    """A copy in which the keys that pass the test are marked secret."""
    if isinstance(value, dict):
        return {secret(k) if is_secret(k) else k: marked_keys(v, is_secret) for k, v in value.items()}
    return [marked_keys(item, is_secret) for item in value] if isinstance(value, list) else value


def _with_echoed_keys(value: Any, secrets: set[str]) -> Any:
    """Marks each key that is a secret, or holds one and has a secret value, like a header from a hidden map."""

    def echoes(key: Any, item: Any) -> bool:
        return key in secrets or (isinstance(item, Secret) and any(s.lower() in str(key).lower() for s in secrets))

    if isinstance(value, dict):
        return {secret(k) if echoes(k, v) else k: _with_echoed_keys(v, secrets) for k, v in value.items()}
    return [_with_echoed_keys(item, secrets) for item in value] if isinstance(value, list) else value


def _without_keys(value: Any, secret_keys: set[str]) -> Any:
    """The value with a list in place of each map. Its secret keys are added to `secret_keys`."""
    if isinstance(value, dict):
        secret_keys.update(_unmarked(key) for key in value if type(key) is SecretText)
        value = list(value.values())
    return [_without_keys(item, secret_keys) for item in value] if isinstance(value, _SEQUENCES) else value


def _gather(holder: Any, found: list[Any]) -> None:
    for item in chain.from_iterable(holder.items()) if isinstance(holder, dict) else holder:
        if isinstance(item, _HOLDERS):
            _gather(item, found)
        else:
            found.append(item)


def _unmarked(leaf: Any) -> Any:
    if isinstance(leaf, str):
        return str.__str__(leaf) if type(leaf) is not str else leaf
    if isinstance(leaf, SecretInteger):
        return int(leaf)
    return float(leaf) if isinstance(leaf, SecretFloat) else leaf
