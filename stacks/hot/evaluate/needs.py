"""Works out the dependencies between the resources of one template."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from resources.contract import Declaration
from resources.schema import quoted
from resources.values import Unknown, Values
from stacks.hot.evaluate.definitions import Definition
from stacks.hot.evaluate.frame import Frame
from stacks.hot.parse.template import Resource
from stacks.hot.problems import Mistake, suggest

Graph = dict[str, frozenset[str]]
_MOST_CYCLES = 10
_MOST_SHOWN = 12


def stated_needs(resource: Resource, depends_on_key: str, frame: Frame) -> frozenset[str]:
    """Returns the resources that this one names, in `depends_on` or in functions outside untaken branches."""
    setting, names = frame.setting, []
    for n, name in enumerate(resource.depends_on):
        if name in setting.present:
            names.append(name)
        elif name not in setting.declared:
            mistake = Mistake(f"there is no resource {quoted(name)}", suggest(name, setting.declared))
            frame.report((*resource.where, depends_on_key, n), mistake)
    for mention in resource.mentions:
        if all(frame.holds(choice.condition, choice.where) is taken for choice, taken in mention.guards):
            name = frame.value(mention.name)
            if isinstance(name, Unknown) or (mention.or_parameter and str(name) not in setting.present):
                continue
            try:
                names.append(str(frame.resource(name)))
            except Mistake as mistake:
                frame.report(mention.where, mistake)
    return frozenset(names)


def cycles(needs: Graph) -> Iterator[tuple[str, str]]:
    """Yields, for each dependency cycle, one resource in it and the error message."""
    rest = {name: sorted(others) for name, others in needs.items() if others}
    for _ in range(_MOST_CYCLES):
        if not (rest and (cycle := _cycle(rest))):
            return
        shown = cycle if len(cycle) <= _MOST_SHOWN else [*cycle[: _MOST_SHOWN - 2], "...", cycle[-1]]
        yield cycle[0], f"these resources wait for each other: {' -> '.join(shown)}"
        rest[cycle[0]].remove(cycle[1])


def any_awaits(definitions: Collection[Definition]) -> bool:
    return bool(_overriding("awaits", definitions))


def with_implied(needs: Graph, definitions: Collection[Definition], written: Callable[[Definition], Values]) -> Graph:
    """Returns `needs` plus the dependencies that types imply through `awaits`, except any that would close a cycle."""
    implied = _implied(definitions, written)
    if not implied:
        return needs
    result = needs | {name: needs[name] | others for name, others in implied.items()}
    if not _cycle(result):
        return result
    result = dict(needs)
    for name, others in implied.items():
        result[name] |= {other for other in others if not _reaches(result, other, name)}
    return result


def _implied(definitions: Collection[Definition], written: Callable[[Definition], Values]) -> dict[str, set[str]]:
    providers: dict[Hashable, list[str]] = defaultdict(list)
    for definition, declaration in _overriding("provides", definitions):
        for tag in declaration.provides(written(definition)):
            providers[tag].append(definition.name)
    implied = {}
    for definition, declaration in _overriding("awaits", definitions) if providers else ():
        others = {name for tag in declaration.awaits(written(definition)) for name in providers.get(tag, ())}
        if others := others - {definition.name}:
            implied[definition.name] = others
    return implied


def _overriding(function: str, definitions: Collection[Definition]) -> list[tuple[Definition, Declaration]]:
    inherited = getattr(Declaration, function)
    declarations = ((definition, definition.implementation) for definition in definitions)
    return [
        (d, k) for d, k in declarations if isinstance(k, Declaration) and getattr(type(k), function) is not inherited
    ]


def _cycle(needs: Mapping[str, Collection[str]]) -> list[str]:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _reaches(needs: Graph, start: str, goal: str) -> bool:
    seen, pending = {start}, [start]
    while pending and goal not in seen:
        fresh = needs.get(pending.pop(), frozenset()) - seen
        seen |= fresh
        pending += fresh
    return goal in seen
