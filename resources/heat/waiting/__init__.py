"""Wait conditions, and the handles that collect their signals."""
