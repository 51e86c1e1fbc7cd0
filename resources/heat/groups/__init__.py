"""Containers of like members, and how they grow, shrink and roll."""
