from pathlib import Path

pytest_plugins = [
    f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("tests/fixtures/[!_]*.py"))
]
