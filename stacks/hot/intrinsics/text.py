"""Functions that make or split text."""

import hashlib
import json
from typing import Any
from urllib.parse import quote, urlencode, urlunsplit

from resources.schema import quoted
from resources.values import derived, plain
from stacks.hot.evaluate.frame import Frame
from stacks.hot.intrinsics.arguments import as_list, as_map, as_text, as_whole, known, named, positional
from stacks.hot.limits import ITEM
from stacks.hot.parse.conversions import to_string
from stacks.hot.parse.documents import type_in_words
from stacks.hot.problems import Misfit, suggest

_WRITES_JSON = "2015-10-15"
_URL_PARTS = ("scheme", "username", "password", "host", "port", "path", "query", "fragment")
_DIGESTS = sorted(name for name in hashlib.algorithms_available if not name.startswith("shake"))


def list_join(arguments: Any, frame: Frame) -> Any:
    """Joins the items of lists with a delimiter."""
    several = frame.setting.version >= _WRITES_JSON
    form = "[delimiter, list, ...]" if several else "[delimiter, list]"
    delimiter, *lists = positional(arguments, form, 2, None if several else 2)
    items = [item for given in lists for item in as_list(given, "what is joined")]
    for item in items:
        if isinstance(item, int | float):
            raise Misfit(f"cannot join {type_in_words(item)}", "Put it in quotes, or use str_replace.")
    texts = [_written(item, frame) for item in items]
    known(items)
    frame.afford(len(as_text(delimiter, "the delimiter")) * len(texts))
    return derived(delimiter.join(texts), delimiter, items)


def str_replace(arguments: Any, frame: Frame) -> Any:
    """Replaces placeholders in a text, the longest first."""
    return _replace(named(arguments, ("template", "params")), frame, strict=False)


def str_replace_strict(arguments: Any, frame: Frame) -> Any:
    """Like str_replace, but every placeholder must occur."""
    return _replace(named(arguments, ("template", "params")), frame, strict=True)


def str_replace_vstrict(arguments: Any, frame: Frame) -> Any:
    """Like str_replace_strict, but no value may be empty."""
    for key, value in as_map(named(arguments, ("template", "params"))["params"], "params").items():
        if value in (None, "", [], {}):
            raise Misfit(f"the value of {quoted(key)} is empty")
    return str_replace_strict(arguments, frame)


def replace(arguments: Any, frame: Frame) -> Any:
    """Replaces placeholders in a text."""
    params, template = positional(arguments, "[{placeholder: value}, text]", 2, 2)
    return _replace({"template": template, "params": params}, frame, strict=False)


def _replace(arguments: dict[str, Any], frame: Frame, *, strict: bool) -> Any:
    params, template = as_map(arguments["params"], "params"), as_text(arguments["template"], "the template")
    if "" in params:
        raise Misfit("a placeholder cannot be empty")
    frame.spend(len(params) * len(template) // 256)  # the searches cost time, whatever they find
    pieces, used = [template], []
    for key in sorted(sorted(params), key=len, reverse=True):
        before = len(pieces)
        if key in template:
            frame.afford(ITEM * template.count(key))
            pieces = _split_around(pieces, key, _written(params[key], frame))
            frame.spend(len(pieces))
        if len(pieces) > before:
            used.append(params[key])
        elif strict:
            raise Misfit(f"{quoted(key)} does not occur in the template")
    known(used)
    frame.afford(sum(map(len, pieces)))
    return derived("".join(pieces), template, used)


def _split_around(pieces: list[str], key: str, value: str) -> list[str]:
    """Replaces `key` with `value` in the even pieces, which are the template's own text. Odd pieces are values."""
    result: list[str] = []
    for n, piece in enumerate(pieces):
        if n % 2 or key not in piece:
            result.append(piece)
        else:
            parts = piece.split(key)
            woven = [value] * (2 * len(parts) - 1)
            woven[::2] = parts
            result += woven
    return result


def _written(value: Any, frame: Frame) -> str:
    if not isinstance(value, dict | list):
        return "" if value is None else str(value)
    if frame.setting.version < _WRITES_JSON:
        raise Misfit(f"cannot write {type_in_words(value)} as text", f"HOT {_WRITES_JSON} and later write it as JSON.")
    return json.dumps(value, sort_keys=True)


def str_split(arguments: Any, frame: Frame) -> Any:
    """Splits a text at a delimiter, and can pick one part."""
    delimiter, text, *index = positional(arguments, "[delimiter, text] or [delimiter, text, index]", 2, 3)
    if text is None:
        return None
    if delimiter is not None and not as_text(delimiter, "the delimiter"):
        raise Misfit("the delimiter cannot be empty")
    frame.afford(ITEM * as_text(text, "what is split").count(delimiter or " "))
    parts = text.split(delimiter)
    try:
        return derived(parts[as_whole(index[0], "the index")] if index else parts, text)
    except IndexError:
        raise Misfit(f"the index must be between 0 and {len(parts) - 1}") from None


def digest(arguments: Any, frame: Frame) -> Any:
    """The hash of a text, in hexadecimal."""
    algorithm, text = positional(arguments, "[algorithm, text]", 2, 2)
    if as_text(algorithm, "the algorithm").lower() not in _DIGESTS:
        raise Misfit(f"there is no algorithm {quoted(algorithm)}", suggest(algorithm, _DIGESTS))
    try:
        return derived(hashlib.new(algorithm.lower(), as_text(text, "the value").encode("latin-1")).hexdigest(), text)
    except UnicodeEncodeError:
        raise Misfit("the value must have only Latin-1 characters") from None
    except ValueError:
        raise Misfit(f"the algorithm {quoted(algorithm)} is turned off on this system") from None


def base64(arguments: Any, frame: Frame) -> Any:
    """The text as it is: user data is encoded when it is sent to the cloud."""
    return as_text(arguments, "the value")


def make_url(arguments: Any, frame: Frame) -> Any:
    """Builds a URL from its parts, escaping each."""
    known(named(arguments, (), _URL_PARTS))
    part = {name: as_text(arguments.get(name, ""), name) for name in _URL_PARTS if name not in ("port", "query")}
    if ":" in part["scheme"]:
        raise Misfit('the scheme cannot contain ":"')
    host = quote(part["host"].removeprefix("[").removesuffix("]"), safe=":")
    authority = f"[{host}]" if ":" in host else host
    if "port" in arguments:
        if not 0 < (port := as_whole(to_string(arguments["port"]), "the port")) < 65536:
            raise Misfit("the port must be between 1 and 65535")
        authority += f":{port}"
    user, password = quote(part["username"], safe=""), quote(part["password"], safe="")
    if user or password:
        authority = f"{user}:{password}@{authority}" if password else f"{user}@{authority}"
    query = urlencode(plain(as_map(arguments.get("query"), "the query")), safe="/")
    return derived(
        urlunsplit((part["scheme"], authority, quote(part["path"]), query, quote(part["fragment"]))), arguments
    )
