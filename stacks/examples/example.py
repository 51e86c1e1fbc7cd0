"""An example and the steps of its guide."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from stacks.hot import Source

ROOT, ENVIRONMENT = "main.yaml", "environment.yaml"


class GuideAction(StrEnum):
    UPDATE = "update"  # to the revision in the folder `subject`
    CHECK = "check"
    STRAY_PORT = "stray port"  # on the network at the path `subject`
    DELETE_SERVER = "delete server"  # at the path `subject`


@dataclass(frozen=True)
class GuideStep:
    text: str
    button: str = ""
    action: GuideAction | None = None
    subject: str = ""


@dataclass(frozen=True)
class Example:
    slug: str
    title: str
    icon: str
    story: str
    steps: tuple[GuideStep, ...]

    @property
    def tag(self) -> str:
        """Ties a stack to its guide."""
        return f"example:{self.slug}"

    def source(self, later: str = "") -> Source:
        """`later` names the folders, each inside the one before, whose files replace the first revision's."""
        folders = [Path(__file__).parent / self.slug]
        for name in Path(later).parts:
            folders.append(folders[-1] / name)
        files = {path.name: path.read_text("utf-8") for folder in folders for path in sorted(folder.glob("*.yaml"))}
        return Source(files.pop(ROOT), files, environment_files=(ENVIRONMENT,) * (ENVIRONMENT in files), name=ROOT)
