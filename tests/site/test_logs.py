import logging

from stacks.engine.task import operation_in_hand
from stacks.site.logs import Formatter


def line(message, *arguments):
    return Formatter().format(logging.makeLogRecord({"msg": message, "args": arguments}))


def test_a_line_names_the_operation_in_hand():
    token = operation_in_hand.set(41)
    during = line("hello")
    operation_in_hand.reset(token)

    assert during.endswith(" operation=41 hello")
    assert "operation" not in line("hello")


def test_credentials_in_addresses_are_masked():
    text = line("%s failed, as did %s", "/guest/signal/4f1c.SIGNATURE", "redis://:hunter2@queue:6379")

    assert text.endswith("/guest/signal/****** failed, as did redis://:******@queue:6379")
