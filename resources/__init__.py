"""Resource types. Knows nothing of stacks or Django."""
