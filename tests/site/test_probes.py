from django.db import OperationalError, connection
from prometheus_client.parser import text_string_to_metric_families

from stacks.models import Incident, IncidentCounter
from tests.fixtures.stack import DrivenStack

TEMPLATE = "resources: {one: {type: OS::Heat::TestResource, properties: {fail: %s, wait_secs: 0.05}}}"


def figures(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def test_without_its_database_it_is_alive_and_not_ready(client, db):
    def away(*_):
        raise OperationalError("connection refused")

    assert client.get("/readyz").status_code == 200
    with connection.execute_wrapper(away):
        assert client.get("/healthz").status_code == 200
        ready = client.get("/readyz")

    assert (ready.status_code, ready.text) == (503, "The database does not answer.\n")


def test_metrics_tell_of_waits_times_failures_and_leases(client, actor):
    DrivenStack(actor, "good").create(TEMPLATE % "false")
    DrivenStack(actor, "bad").create(TEMPLATE % "true")
    DrivenStack(actor, "queued").create(TEMPLATE % "false", wait=False)
    IncidentCounter.objects.add(Incident.EXPIRED_LEASE, 2)

    seen = figures(client)

    assert seen["anneal_operations_ended", "failed"] == seen["anneal_operations_ended", "succeeded"] == 1
    assert seen["anneal_stacks", "failed"] == seen["anneal_queue_length",] == 1
    assert seen["anneal_operation_seconds", "create", "0.5"] >= 0.05
    assert seen["anneal_queue_wait_seconds", "create", "1.0"] > 0
    assert seen["anneal_expired_leases_total",] == 2


def test_metrics_are_for_this_machine_or_the_holder_of_the_token(client, db, settings):
    def status(address, token=""):
        return client.get("/metrics", REMOTE_ADDR=address, headers={"Authorization": f"Bearer {token}"}).status_code

    assert [status("127.0.0.1"), status("192.0.2.1")] == [200, 403]
    settings.ANNEAL_METRICS_TOKEN = "sesame"
    assert [status("127.0.0.1"), status("192.0.2.1", "wrong"), status("192.0.2.1", "sesame")] == [403, 403, 200]
