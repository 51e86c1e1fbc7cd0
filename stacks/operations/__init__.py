"""Every change that an entry point can ask for, with its permission."""
