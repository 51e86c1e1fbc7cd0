import secrets
import string
from collections import Counter
from collections.abc import Iterable
from typing import Any

from resources.contract import Change, Context, Done, Effect, Impact, ResourceType, Thing
from resources.schema import Attribute, Flaw, Integer, ListOf, Map, Text
from resources.values import SecretText, Values, has_unknown

CLASSES = {
    "lettersdigits": string.ascii_letters + string.digits,
    "letters": string.ascii_letters,
    "lowercase": string.ascii_lowercase,
    "uppercase": string.ascii_uppercase,
    "digits": string.digits,
    "hexdigits": string.digits + "ABCDEF",
    "octdigits": string.octdigits,
}
DEFAULT_CLASS = "lettersdigits"
DEFAULT_LENGTH = 32
CHARACTERS = ("character_classes", "character_sequences")
AT_LEAST = Integer(doc="The fewest characters to take from it.", default=1, minimum=1, maximum=512)

_random = secrets.SystemRandom()


class RandomString(ResourceType):
    """A generated secret, such as a password. It stays the same until a property changes."""

    type_name = "OS::Heat::RandomString"
    pure = True
    properties = {
        "length": Integer(doc="How many characters it has.", default=DEFAULT_LENGTH, minimum=1, maximum=512),
        "character_classes": ListOf(
            Map({"class": Text(default=DEFAULT_CLASS, allowed=tuple(CLASSES)), "min": AT_LEAST}),
            doc="Named sets of characters to draw from.",
            default=[{"class": DEFAULT_CLASS, "min": 1}],
        ),
        "character_sequences": ListOf(
            Map({"sequence": Text(required=True, min_length=1), "min": AT_LEAST}),
            doc="More characters to draw from, spelled out.",
        ),
        "salt": Text(doc="Change it to get a new string."),
    }
    attributes = {"value": Attribute("The string.", secret=True)}

    def translate(self, given: Values) -> Values:
        rest = {name: value for name, value in given.items() if name != "sequence"}
        classes = given.get("character_classes") or []
        if given.get("sequence") and isinstance(classes, list):
            rest["character_classes"] = [*classes, {"class": given["sequence"], "min": 1}]
        return rest

    def check(self, written: Values) -> Iterable[Flaw]:
        if has_unknown([written.get(name) for name in ("length", "character_classes", "character_sequences")]):
            return
        rules = [*written.get("character_classes", [{}]), *written.get("character_sequences", [])]
        needed, length = sum(rule.get("min", 1) for rule in rules), written.get("length", DEFAULT_LENGTH)
        if not rules:
            yield Flaw(("character_classes",), "leaves no characters to draw from")
        elif needed > length:
            yield Flaw(("length",), f"{length} is too short for the {needed} characters that the minimums add up to")

    def create(self, ctx: Context, values: Values) -> Done:
        return Done(ctx.token, {"value": SecretText(_draw(_pools(values), values["length"]))})

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Keep the string if the same characters and minimums are only written another way."""
        known = (name for name in change.names.intersection(CHARACTERS) if not has_unknown(change.values.get(name)))
        return [name for name in known if _minimums(thing.values, name) == _minimums(change.values, name)]

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return [Effect(Impact.LOSES_DATA, "its secret value cannot be generated again")]

    def reference(self, thing: Thing) -> Any:
        return thing.attributes.get("value")


def _pools(values: Values) -> list[tuple[str, int]]:
    """Return each set of characters to draw from, with the fewest to take from it."""
    named = [(CLASSES[rule["class"]], rule["min"]) for rule in values.get("character_classes", ())]
    return named + [(rule["sequence"], rule["min"]) for rule in values.get("character_sequences", ())]


def _minimums(values: Values, name: str) -> Counter[frozenset[str]]:
    """Return how many characters one property asks for from each set."""
    return Counter(frozenset(pool) for pool, least in _pools({name: values.get(name, ())}) for _ in range(least))


def _draw(pools: list[tuple[str, int]], length: int) -> str:
    required = [character for pool, least in pools for character in _random.choices(pool, k=least)]
    alphabet = list(set("".join(pool for pool, _ in pools)))
    characters = _random.choices(alphabet, k=length - len(required))
    for character in required:
        characters.insert(_random.randrange(len(characters) + 1), character)
    return "".join(characters)
