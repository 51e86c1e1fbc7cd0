"""The repeat function."""

import itertools
import math
from typing import Any

from resources.schema import quoted
from resources.values import UNKNOWN, Unknown, derived
from stacks.hot.evaluate.frame import Frame
from stacks.hot.intrinsics.arguments import as_list, as_map, named
from stacks.hot.limits import ITEM, weigh
from stacks.hot.parse.documents import type_in_words
from stacks.hot.problems import Misfit, Mistake

Round = list[tuple[str, Any]]  # each placeholder with its value


def repeat(arguments: Any, frame: Frame) -> Any:
    """A list with one copy of a template for each item, or each combination of items."""
    template, version = named(arguments, ("for_each", "template"))["template"], frame.setting.version
    combine = arguments.get("permutations", True) if version >= "2017-09-01" else True
    if not isinstance(combine, bool | Unknown):
        raise Mistake("permutations must be true or false")
    for_each = as_map(arguments["for_each"], "for_each")
    if not for_each or "" in for_each:
        raise Misfit("for_each needs a placeholder")
    takes_maps = combine and version >= "2016-10-14"
    lists = [
        list(items) if takes_maps and isinstance(items, dict) else as_list(items, f"the value of {quoted(key)}")
        for key, items in for_each.items()
    ]
    if isinstance(combine, Unknown):
        return UNKNOWN
    lengths = {len(items) for items, given in zip(lists, for_each.values(), strict=True) if given is not None}
    if not combine and len(lengths) > 1:
        raise Misfit("without permutations, the lists must be of one length")
    count = math.prod(map(len, lists)) if combine else len(lists[0])
    frame.afford(count * (ITEM + weigh(template, frame.setting.limits)) * len(lists))
    rounds = itertools.product(*lists) if combine else zip(*lists, strict=False)
    return [_filled(template, list(zip(for_each, values, strict=True)), frame) for values in rounds]


def _filled(template: Any, values: Round, frame: Frame) -> Any:
    if isinstance(template, list):
        return [_filled(item, values, frame) for item in template]
    if isinstance(template, dict):
        result = {_filled(key, values, frame): _filled(item, values, frame) for key, item in template.items()}
        return UNKNOWN if any(isinstance(key, Unknown) for key in result) else result
    return _filled_text(template, values, frame) if isinstance(template, str) else template


def _filled_text(text: str, values: Round, frame: Frame) -> str:
    for key, value in values:
        if isinstance(text, Unknown) or key not in text:
            continue
        if isinstance(value, Unknown):
            return value if text == key else UNKNOWN
        if value is None or isinstance(value, dict | list):
            raise Misfit(f"cannot write {type_in_words(value)} in place of {quoted(key)}")
        frame.spend(text.count(key) * len(str(value)))
        text = derived(text.replace(key, str(value)), text, value)
    return text
