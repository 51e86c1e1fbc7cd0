"""Finds what is wrong with a template before anything is changed."""
