#!/usr/bin/env python
"""The `anneal` command, from a checkout."""

from stacks.management.main import main

if __name__ == "__main__":
    main()
