"""A file with the result of each history, so that a long search can be watched, stopped and taken up again."""

from pathlib import Path


class Journal:
    """Has a line `passed SCENE SEED` or `FAILED SCENE SEED` for each. A failure's story follows it, indented."""

    def __init__(self, path):
        self.path = Path(path) if path else None

    def not_passed(self, histories):
        lines = set(self.path.read_text().splitlines()) if self.path and self.path.exists() else ()
        return [(scene, seed) for scene, seed in histories if f"passed {scene} {seed}" not in lines]

    def add(self, scene, seed, story):
        if self.path:
            told = "".join(f"  {line}\n" for line in story.splitlines()[1:])
            with self.path.open("a") as file:
                file.write(f"{'FAILED' if story else 'passed'} {scene} {seed}\n{told}")
