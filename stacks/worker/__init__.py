"""Runs tasks in worker processes: the supervisor, the django-q2 cluster, the queue and its brokers."""
