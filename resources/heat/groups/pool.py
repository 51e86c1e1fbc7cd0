"""Chooses which members of a scaling group or an instance group stay, and names the new ones."""

import base64
import hashlib
from dataclasses import dataclass, replace

from resources.contract import Expansion, Failure, Group, Member
from resources.heat.groups.batches import MOST_MEMBERS, Pace, Roll, digest_of

UNSURE = "?"  # before a digest: the member may have been given another since, so it is rolled whichever is wanted


@dataclass(frozen=True)
class Pool:
    """A group of interchangeable members.

    Its state lists them, oldest first, each with a digest of the definition that it was last given.
    """

    member: Member
    size: int
    pace: Pace | None = None  # the template's own
    usual_pace: Pace | None = None  # for a new definition, where the template gives none
    empty_is_unset: bool = False  # true of the member's properties; a template's parameters have their own defaults

    def expansion(self, group: Group) -> Expansion:
        if self.size > MOST_MEMBERS:
            raise Failure(f"a group may have at most {MOST_MEMBERS} members, not {self.size}")
        digest, as_written = _digest(group, self._essentials()), _digest(group, self.member)
        # The first release stored the digest of the definition as it was written.
        stored = ((name, digest if was == as_written else was) for name, was in group.state.get("members", ()))
        given = {name: was for name, was in stored if name in group.existing or was == digest}
        adopted = "members" not in group.state  # then what exists is taken to be as the template says
        given |= {name: digest if adopted else UNSURE for name in group.existing if name not in given}
        given |= {name: digest for name in group.built if given.get(name, "").startswith(UNSURE)}
        stale = [name for name, was in given.items() if was != digest]
        pace = self.pace or self.usual_pace if stale else self.pace
        # Rather than make spares and throw them away, keep the new members and let the oldest stand in.
        extra = pace.spares(self.size) if pace and stale else 0
        maybe_untouched = {name for name in stale if given[name] in (UNSURE + digest, UNSURE + as_written)}
        ranked = _ranked(group, list(given), set(stale), maybe_untouched)
        discarded = _discarded(group, ranked, self.size + extra)
        kept = self._kept([name for name in ranked if name not in discarded], set(stale), self.size - extra)
        serial = group.state.get("serial", 0)
        new = sorted(_name(group, serial + n) for n in range(self.size - len(kept)))
        spares = [name for name in reversed(stale) if name not in kept and not group.existing[name].failed][:extra]
        names = [*(name for name in given if name in kept), *new]
        batch = Roll(names, lambda name: self.member, pace, spares, changed=bool(stale)).expansion(group, digest, {})
        given = {name: was for name, was in given.items() if name in kept or name in group.existing}
        given |= dict.fromkeys((*new, *batch.members), digest)
        planned = (name for later in batch.later for name in later if given[name] != digest)
        given |= {name: UNSURE + given[name].removeprefix(UNSURE) for name in planned}
        members = [list(pair) for pair in given.items()]
        state = {**batch.state, "members": members, "serial": serial + len(new)}
        if still_there := sorted(discarded.intersection(given)):
            state["discarded"] = still_there
        return replace(batch, state=state, held=batch.held - discarded)

    def _essentials(self) -> Member:
        """Return the definition without what leaves a member as it is, so that no member goes for such an edit."""
        properties = self.member.properties
        if self.empty_is_unset:
            properties = {name: value for name, value in properties.items() if value not in ("", [], {})}
        return replace(self.member, properties=properties, deletion_policy="", update_policy={})

    def _kept(self, ranked: list[str], stale: set[str], most_stale: int) -> set[str]:
        surplus = set([name for name in ranked if name in stale][most_stale:])
        return set([name for name in ranked if name not in surplus][: self.size])


def _digest(group: Group, member: Member) -> str:
    # Empty fields are left out, so that a release that adds one to Member rolls nothing.
    return digest_of(group, {key: part for key, part in vars(member).items() if part and key != "for_template"})


def _discarded(group: Group, ranked: list[str], room: int) -> set[str]:
    """Return the failed members that there is no room for. They go before any sound one, whatever its definition.

    The choice is stored: once its delete has begun, a member looks like one that is still to be made.
    """
    earlier = set(group.state.get("discarded", ())).intersection(ranked)
    failed = [name for name in reversed(ranked) if name in group.existing and group.existing[name].failed]
    excess = len(earlier.union(group.existing)) - room
    return set([*sorted(earlier), *(name for name in failed if name not in earlier)][: max(excess, 0)])


def _ranked(group: Group, names: list[str], stale: set[str], maybe_untouched: set[str]) -> list[str]:
    """Return the members with the most wanted first: the current definition, then sound ones, then the newest.

    On the way back from a roll, those that it may never have reached come before those that it made or changed.
    """
    age = {name: n for n, name in enumerate(reversed(names))}

    def rank(name: str) -> tuple[int, ...]:
        found = group.existing.get(name)
        return name in stale, found is not None and found.failed, name not in maybe_untouched, found is None, age[name]

    return sorted(names, key=rank)


def _name(group: Group, serial: int) -> str:
    return base64.b32encode(hashlib.sha256(f"{group.token} {serial}".encode()).digest()).decode()[:12].lower()
