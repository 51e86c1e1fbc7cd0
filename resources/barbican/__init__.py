"""Barbican: secrets, the containers that group them, and orders for new keys."""
