"""Tells the findings of a check that are news from those that have been reported already."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from resources.contract import Health
from stacks.plan.cause import Cause, CauseKind
from stacks.plan.record import Record, State

DRIFT = (CauseKind.DRIFTED, CauseKind.BROKEN, CauseKind.MISSING, CauseKind.MARKED)


class Finding(NamedTuple):
    path: str
    drift: str  # a digest of how the thing was seen to be; empty if it could not be looked at, or was never made


def compare_findings(
    reported: Iterable[Finding], causes: Sequence[Cause], records: Iterable[Record], digest: Callable[[str], str]
) -> tuple[set[Finding], set[Finding]]:
    """Return the findings that stand after an operation, and those of them that are new. Only a check has `causes`.

    A reported finding stands until its thing is known to be otherwise. So drift that is put back and happens again is
    new, and drift that the cloud hid from one check is not.
    """
    current = {record.path: record for record in records if record.state is State.CURRENT}

    def seen_at(path: str) -> str:
        r = current[path]
        return digest(json.dumps([r.physical_id, r.health, r.problem, r.marked, r.drift], sort_keys=True, default=str))

    def stands(finding: Finding) -> bool:
        record = current.get(finding.path)
        return record is not None and (record.health is Health.UNKNOWN or finding.drift == seen_at(finding.path))

    found = {Finding(c.path, seen_at(c.path) if c.kind in DRIFT and c.path in current else "") for c in causes}
    before = set(reported)
    return found | set(filter(stands, before)), found - before
