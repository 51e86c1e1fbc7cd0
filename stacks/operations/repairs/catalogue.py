"""The repairs that there are, and how one is asked for."""

from dataclasses import dataclass

from stacks.models import Role


@dataclass(frozen=True)
class Repair:
    label: str
    effect: str
    role: Role
    needs: tuple[str, ...] = ()  # the fields of `Request` that must be given
    takes: tuple[str, ...] = ()  # those that may be


@dataclass(frozen=True)
class Request:
    name: str  # a key of REPAIRS
    paths: tuple[str, ...] = ()
    physical_id: str = ""
    to: str = ""  # the new path
    revision: int | None = None
    operation: int | None = None  # the repair to undo
    snapshot: str = ""  # the id of the snapshot to restore
    go_on: bool = False  # then carry on with what failed, or update to the stack's own revision


REPAIRS = {
    "retry": Repair(
        "Go forward",
        "Updates toward a revision. What is done stays; what is missing, marked or drifted is put right.",
        Role.OPERATOR,
        takes=("revision",),
    ),
    "roll-back": Repair(
        "Roll back",
        "Goes back to an earlier revision. Whatever still exists and is sound is used again.",
        Role.OPERATOR,
        takes=("revision",),
    ),
    "restore": Repair(
        "Restore",
        "Goes back to a snapshot's revision, and puts back what the snapshot saved.",
        Role.OPERATOR,
        needs=("snapshot",),
    ),
    "delete": Repair("Delete", "Deletes the stack and all that it owns.", Role.OPERATOR),
    "mark-unhealthy": Repair(
        "Mark unhealthy", "The next update replaces it.", Role.OPERATOR, needs=("paths",), takes=("go_on",)
    ),
    "mark-healthy": Repair(
        "Mark healthy", "The next update looks at it afresh.", Role.OPERATOR, needs=("paths",), takes=("go_on",)
    ),
    "force-recover": Repair(
        "Force-recover",
        "Stops whatever runs, looks at everything and makes the records true. Nothing in the cloud changes.",
        Role.OPERATOR,
    ),
    "force-revert": Repair(
        "Force revert",
        "Makes an earlier revision current from what exists. Nothing in the cloud changes.",
        Role.ADMIN,
        needs=("revision",),
    ),
    "skip": Repair(
        "Skip and retain",
        "Lets go of a thing without deleting it. It stays on the project's list of leftovers.",
        Role.ADMIN,
        needs=("paths",),
        takes=("go_on",),
    ),
    "relink": Repair(
        "Relink",
        "Points a record at something that exists and that no other record owns.",
        Role.ADMIN,
        needs=("paths", "physical_id"),
        takes=("go_on",),
    ),
    "move": Repair(
        "Move",
        "Gives a record another path, so that renaming it in the template keeps the thing.",
        Role.ADMIN,
        needs=("paths", "to"),
    ),
    "undo": Repair("Undo", "Puts the records back as they were before a repair.", Role.OPERATOR, needs=("operation",)),
}
