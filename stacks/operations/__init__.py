"""Every change that a door can ask for, with its permission."""
