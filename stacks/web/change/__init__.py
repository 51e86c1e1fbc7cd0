"""The pages that change a stack: edit, preview, confirm."""
