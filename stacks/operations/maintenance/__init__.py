"""Sets up, examines and rekeys an installation."""
