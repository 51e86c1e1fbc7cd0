"""Gives a template its parameters, and works out its resources' values."""
