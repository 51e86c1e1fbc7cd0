"""OS::Nova::Server, and the steps of its create, update and delete."""
