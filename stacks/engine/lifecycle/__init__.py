"""Starts and finishes operations, previews them, and edits records between them."""
