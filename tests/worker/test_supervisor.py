"""The supervisor replaces a stalled cluster, whatever that holds."""

import threading
from concurrent.futures import ThreadPoolExecutor

from stacks.models import Incident, IncidentCounter
from stacks.worker import supervisor


def test_a_cluster_that_stalls_with_the_database_locked_is_replaced(transactional_db, monkeypatch):
    sweep_waits, unlocked, stopping = threading.Event(), threading.Event(), threading.Event()

    class HoldingTheLock:
        started_at = float("-inf")

        def trouble(self):
            return "stalled" if sweep_waits.is_set() and not unlocked.is_set() else ""

        def stop(self, patience):
            unlocked.set()

    def sweep():
        sweep_waits.set()
        unlocked.wait()

    monkeypatch.setattr(supervisor, "ClusterProcess", HoldingTheLock)
    monkeypatch.setattr(supervisor, "sweep", sweep)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(supervisor.Supervisor().run, stopping)
        replaced = unlocked.wait(30)
        unlocked.set()
        stopping.set()
        running.result()

    assert replaced
    assert IncidentCounter.objects.get(incident=Incident.CLUSTER_RESTART).total == 1
