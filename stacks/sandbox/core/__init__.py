"""What every service of the sandbox is built from: routes, checks, storage, tokens, quotas and faults."""
