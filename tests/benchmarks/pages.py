"""Times every page of the dashboard with 5,000 stacks, one of which has 1,000 resources and 100,000 events.

Run it as `python -m tests.benchmarks.pages [ROUTE ...]`. It works in a home and a SQLite database of its own. It exits
with 1 if a page takes more queries than it does in a small project, or, unless it is a preview, over 200 ms of CPU.
"""

import os
import sys

import django

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ["ANNEAL_LOG_LEVEL"] = "WARNING"
    os.environ.pop("DATABASE_URL", None)
    django.setup()
    from tests.benchmarks.timing import main

    sys.exit(main(set(sys.argv[1:])))
