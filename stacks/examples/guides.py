"""What each example shows, step by step."""

from collections.abc import Iterable

from stacks.examples.example import Example, GuideAction, GuideStep

CHECK = GuideStep(
    "Check the stack. A check looks at everything and changes nothing.", "Check the stack", GuideAction.CHECK
)

WEB_TIER = Example(
    "web-tier",
    "A web tier",
    "layers",
    "A network, a router, a group of servers and a volume. Grow it, lose a server and put it back.",
    (
        GuideStep(
            "Grow the group to three. The preview shows what stays.", "Add a server", GuideAction.UPDATE, "grown"
        ),
        GuideStep(
            "Delete a server by hand, as a colleague might.",
            "Delete a server",
            GuideAction.DELETE_SERVER,
            "web/0/server",
        ),
        CHECK,
        GuideStep("Take the recommended repair. Only the missing server is made anew."),
    ),
)
STRAY_PORT = Example(
    "stray-port",
    "A stray port",
    "plug",
    "An update removes a subnet on which someone left a port. On its way back, Heat replaced the healthy subnet.",
    (
        GuideStep(
            "Note the subnet's id. Then leave a port on it.", "Add a stray port", GuideAction.STRAY_PORT, "network/net"
        ),
        GuideStep(
            "Map both nested types to an empty template. The cloud will refuse to delete the subnet.",
            "Apply the breaking update",
            GuideAction.UPDATE,
            "emptied",
        ),
        GuideStep("Read the diagnosis, and roll back. The subnet keeps its id: a refused delete did it no harm."),
    ),
)
NEW_PARAMETER = Example(
    "new-parameter",
    "A new mandatory parameter",
    "file-code",
    "A nested template gains a parameter and the update fails halfway. In Heat, every later attempt failed too.",
    (
        GuideStep(
            "Give the nested template a mandatory size. A gate fails between its two users.",
            "Apply the breaking update",
            GuideAction.UPDATE,
            "broken",
        ),
        GuideStep("One user has the new template and one the old. Each keeps its own, so you can roll back or delete."),
        GuideStep(
            "Or go forward with the gate open. Both keys stay.",
            "Apply the mended update",
            GuideAction.UPDATE,
            "broken/mended",
        ),
    ),
)
RENAMED_TYPE = Example(
    "renamed-type",
    "A renamed type",
    "tag",
    "A deprecated type is respelled as its substitute. Heat replaced the whole group of deployments.",
    (
        GuideStep(
            "Change SoftwareDeployments to SoftwareDeploymentGroup. The preview has nothing to replace.",
            "Rename the type",
            GuideAction.UPDATE,
            "renamed",
        ),
        GuideStep(
            "The group shows its new type, and its deployment has the same id: two spellings, one implementation."
        ),
    ),
)
REPLACED_PORT = Example(
    "replaced-port",
    "A replaced port",
    "replace",
    "A server's port moves to another network, so it is replaced. Heat left the server without its network.",
    (
        GuideStep(
            "Move the port. The preview replaces it and only updates the server.",
            "Move the port",
            GuideAction.UPDATE,
            "moved",
        ),
        GuideStep("The server has the same id, and the outputs show its new address."),
    ),
)
LOST_OUTPUTS = Example(
    "lost-outputs",
    "Outputs lost in a check",
    "stethoscope",
    "One server is named after another's address. Heat's check blanked that output, and the next update failed.",
    (
        GuideStep("Delete the second server by hand.", "Delete the server", GuideAction.DELETE_SERVER, "second/server"),
        CHECK,
        GuideStep(
            "The outputs are still there. Take the recommended repair: the server comes back under the same name."
        ),
    ),
)

EXAMPLES = {e.slug: e for e in (WEB_TIER, STRAY_PORT, NEW_PARAMETER, RENAMED_TYPE, REPLACED_PORT, LOST_OUTPUTS)}


def example_of(tags: Iterable[str]) -> Example | None:
    return next((example for example in EXAMPLES.values() if example.tag in tags), None)
