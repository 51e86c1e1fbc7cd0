"""The operations that do not walk a template: check, suspend, snapshot and scaling requests."""
