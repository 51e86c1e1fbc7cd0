"""Rollouts: one change, previewed on many stacks, confirmed once, and made in batches by ordinary operations."""
