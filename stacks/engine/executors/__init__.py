"""The two executors: one calls the cloud, and the other writes steps down."""
