"""Which members a group wants while it is built batch by batch."""

from resources.contract import Expansion, Failure
from resources.values import Secret, Values


def outline_for(expansion: Expansion, earlier: Values) -> dict[str, str]:
    """Return the type of each held or planned member, by name. Raises `Failure` for a name that cannot be in a path."""
    planned = [member for batch in (expansion.members, *expansion.later) for member in batch.items()]
    if any(isinstance(name, Secret) and name not in earlier for name, _ in planned):
        raise Failure("A member's name is shown to everybody, so it cannot be a hidden value.")
    if slashed := [name for name, _ in planned if "/" in name or not name]:
        raise Failure(f'A member\'s name may be neither empty nor hold a "/": "{slashed[0]}".')
    held = {name: type_name for name, type_name in earlier.items() if name in expansion.held}
    return held | {str(name): member.type_name for name, member in planned}
