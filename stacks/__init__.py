"""The Anneal application."""
