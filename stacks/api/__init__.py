"""The Heat v1 API, and Anneal's routes beside it."""
