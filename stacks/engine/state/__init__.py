"""What an operation knows and stores: records, events and its checkpoint."""
