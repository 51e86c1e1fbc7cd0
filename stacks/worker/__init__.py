"""All that knows of processes and django-q2: the supervisor, the cluster, the queue and its brokers."""
