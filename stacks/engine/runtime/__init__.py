"""What steps run on: the scheduler, the lease, and the calls to resource types."""
