"""Fetches and validates what a stack is made from."""
