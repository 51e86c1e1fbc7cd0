import dataclasses
import json

from stacks.models.record import record_from_data, record_to_data
from stacks.plan.record import Fields, Record, Verb

BARE = {"id": "r", "path": "p", "implementation": "T", "type_name": "T"}


def test_records_do_not_share_their_empty_dicts():
    one, other = record_from_data(BARE), record_from_data(BARE)
    one.values["leaked"] = True
    assert other.values == record_from_data(BARE).values == {}


def test_a_record_comes_back_from_json_as_it_was():
    record = Record(**BARE).moved("q", 3).but(action=Verb.CHECK, turns=("server",), needed=())
    back = record_from_data(json.loads(json.dumps(record_to_data(record))))
    assert (back, type(back.action)) == (record, Verb)


def test_the_keywords_that_mypy_checks_are_the_fields_of_a_record():
    assert Fields.__annotations__ == {field.name: field.type for field in dataclasses.fields(Record)}
