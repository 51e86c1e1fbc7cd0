"""Notices of a failure or of new drift: the outbox, and sending from it by signed webhook and by email.

Messages that release 0.1.0 queued name `deliver` by its dotted path, so it must stay in this package.
"""

from stacks.operations.notices.channels import signature
from stacks.operations.notices.outbox import deliver, deliveries_of, send_again, send_test
from stacks.operations.notices.sender import Sender, sending

__all__ = ["Sender", "deliver", "deliveries_of", "send_again", "send_test", "sending", "signature"]
