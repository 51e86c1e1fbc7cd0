"""Runs Anneal as real processes. The scripts here are run by hand or by CI, not by pytest."""
