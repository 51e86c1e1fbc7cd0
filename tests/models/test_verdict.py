"""The stacks of release 0.1.0, which stored no verdict, get a right one when it is upgraded."""

from importlib import import_module

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from stacks.models import Operation, OperationKind, Stack
from stacks.operations.repairs import Request, make_repair
from stacks.operations.stacks.verdicts import verdict_of
from tests.engine.templates import FAILING
from tests.fixtures.stack import DrivenStack

MIGRATION = "0006_verdict"
NAMED = "resources:\n  net: {type: OS::Neutron::Net, properties: {name: %s}}\n"


def test_an_upgrade_judges_every_stack(actor, cloud):
    sound, failed, reverted, relinked = (DrivenStack(actor, name) for name in "abcd")
    for stack in (sound, failed, reverted, relinked):
        stack.create(NAMED % "old")
    failed.update(NAMED % "new" + FAILING % "net")
    failed.check()
    reverted.update(NAMED % "new")
    reverted.do(make_repair, Request("force-revert", revision=1), "because")
    relinked.do(make_repair, Request("relink", ("net",), physical_id=cloud.add("network", name="old")), "because")
    for repair in Operation.objects.filter(kind=OperationKind.REPAIR):
        del repair.audit["remainders"]
        repair.save()
    Stack.objects.update(condition="healthy", trouble="", shown_status="CREATE_COMPLETE")

    as_then = MigrationLoader(connection).project_state(("stacks", MIGRATION)).apps
    import_module(f"stacks.migrations.{MIGRATION}").judge_stacks(as_then, connection.schema_editor())

    verdicts = [verdict_of(stack) for stack in Stack.objects.order_by("name")]
    assert [(verdict.action, verdict.status, verdict.condition) for verdict in verdicts] == [
        ("CREATE", "COMPLETE", "healthy"),
        ("UPDATE", "FAILED", "failed"),
        ("ROLLBACK", "COMPLETE", "unsettled"),
        ("CREATE", "COMPLETE", "unsettled"),
    ]
    assert verdicts[2].trouble == "net: The next update would change it (to set name)."
