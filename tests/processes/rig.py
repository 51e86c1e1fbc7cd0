"""An installation with each part in a process of its own, and a window on its database."""

import os
from contextlib import suppress

import django
import psutil

from tests.processes.services import wait_for

WORKERS = 4


class Rig:
    def __init__(self, anneal, clusters, postgres=None):
        self.anneal, self.postgres = anneal, postgres
        anneal.variables["ANNEAL_WORKERS"] = str(WORKERS)
        self.cloud, self.web, *self.clusters = anneal.in_parts(clusters)
        self.client = anneal.client()
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(anneal.variables, DJANGO_SETTINGS_MODULE="stacks.site.settings")
        django.setup()
        self.await_workers()

    def await_workers(self):
        wait_for(lambda: all(len(cluster.family()) >= 2 + WORKERS for cluster in self.clusters), "the workers")

    def stacks(self):
        return django.apps.apps.get_model("stacks", "Stack").objects.all()

    def workers_by_threads(self):
        """Returns the workers, the busiest last. A sentinel starts its workers first, and a busy one has threads."""
        threads = {}
        for cluster in self.clusters:
            with suppress(psutil.NoSuchProcess):
                children = sorted(cluster.family()[1].children(), key=lambda child: (child.create_time(), child.pid))
                threads |= {worker: worker.num_threads() for worker in children[:WORKERS]}
        return sorted(threads, key=threads.get)
