"""A record without its large values, for listings."""

import json
from itertools import islice
from typing import Any

from resources.values import Values
from stacks.plan.record import Record

LEFT_OUT = "(too large to list)"
LARGEST_VALUE = 1024  # characters of JSON
MOST_VALUES = 200  # of one field
_FIELDS = ("written", "values", "attempted", "drift", "attributes", "data", "metadata", "progress", "output_errors")


def brief_of(record: Record) -> Record:
    """Return the record with `LEFT_OUT` for each large value. It is to be shown, never stored as the record."""
    fields: Any = {name: _shortened(getattr(record, name)) for name in _FIELDS}
    return record.but(**fields)


def _shortened(values: Values) -> Values:
    return {name: LEFT_OUT if _is_large(value) else value for name, value in islice(values.items(), MOST_VALUES)}


def _is_large(value: Any) -> bool:
    return (isinstance(value, str) and len(value) > LARGEST_VALUE) or len(json.dumps(value)) > LARGEST_VALUE
