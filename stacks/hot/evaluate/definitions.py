"""The values that a scope gives the engine: definitions, evaluated properties and outputs."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from resources.contract import Declaration
from resources.values import Values
from stacks.hot.evaluate.registry import Entries
from stacks.hot.parse.documents import Document
from stacks.hot.parse.template import Resource, Template
from stacks.hot.problems import Location


@dataclass(frozen=True)
class Identity:
    """The stack's name, id and location, as a template's pseudo parameters and Fn::GetAZs give them."""

    stack_name: str
    stack_id: str
    project_id: str
    region: str = ""
    zones: tuple[str, ...] = ("nova",)

    def pseudo_parameters(self) -> dict[str, str]:
        return {
            "OS::stack_name": self.stack_name,
            "OS::stack_id": self.stack_id,
            "OS::project_id": self.project_id,
            "OS::region": self.region,
            "AWS::StackName": self.stack_name,
            "AWS::StackId": f"arn:openstack:heat::{self.project_id}:stacks/{self.stack_name}/{self.stack_id}",
            "AWS::Region": "ap-southeast-1",  # Heat's constant, which the Mappings of existing templates expect
        }


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    name: str
    type_name: str  # as spelled
    implementation: Declaration | Template
    deletion_policy: str
    external_id: str | None
    import_id: str | None
    hooks: frozenset[str]
    restricted_actions: frozenset[str]
    resource: Resource = field(repr=False)
    document: Document = field(repr=False)
    entries: Entries = field(repr=False)
    entry: str = field(repr=False)  # the registry entry that maps it to a template
    by_url: Declaration | None = None  # AWS::CloudFormation::Stack, if its properties name the template

    @property
    def location(self) -> Location:
        return self.document.location(self.resource.where)


class Evaluated(NamedTuple):
    """A resource's evaluated sections. Parts of them may be shared with the template: do not change them."""

    written: Values
    metadata: Values
    update_policy: Values
    timeout_minutes: int = 0  # of a nested template


@dataclass(frozen=True, slots=True)
class Output:
    value: Any
    description: str = ""
    error: str = ""
