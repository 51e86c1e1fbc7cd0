"""Counters of worker incidents that leave no other trace in the database. Every process shares them."""

from django.db import models


class Incident(models.TextChoices):
    EXPIRED_LEASE = "expired_leases", "Leases that ran out, because their worker died or hung."
    LOST_MESSAGE = "lost_messages", "Messages that were sent again, because no worker answered."
    CLUSTER_RESTART = "cluster_restarts", "Clusters that were replaced, because they ended or stalled."


class IncidentCounterQuerySet(models.QuerySet["IncidentCounter"]):
    def add(self, incident: Incident, count: int = 1) -> None:
        if count:
            self.get_or_create(incident=incident)
            self.filter(incident=incident).update(total=models.F("total") + count)


class IncidentCounter(models.Model):
    incident = models.CharField(primary_key=True, max_length=32)
    total = models.BigIntegerField(default=0)

    objects = IncidentCounterQuerySet.as_manager()
