"""The engine's decisions: the next step, what is in its way, the gate and the order of deletes. No Django, no I/O."""
