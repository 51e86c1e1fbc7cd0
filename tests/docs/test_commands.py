"""The docs name benchmarks and trials that CI does not run, so nothing else would notice when one stops loading."""

import re
from importlib import import_module
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_every_benchmark_and_trial_that_the_docs_name_can_be_imported():
    text = " ".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    names = set(re.findall(r"\btests(?:\.\w+)+", text))

    assert "tests.benchmarks.slow_cloud" in names
    for name in sorted(names):
        import_module(name)
