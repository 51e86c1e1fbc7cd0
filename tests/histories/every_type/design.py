"""A stack's resources as data, and the templates that they are written to."""

import json
from dataclasses import dataclass, field, replace

from resources.registry import all_types
from resources.values import leaves, map_leaves
from stacks.hot import Source
from tests.histories.designs import VERSION
from tests.resources.contract.case import Ref, Unique

WRAPS = {"inline": "", "file": "site/", "group of 1": "site/0/", "group of 2": "site/0/", "stack": "site/"}
WITH_A_SPARE = {"max_batch_size": 1, "min_in_service": 2}  # a group of two gets a third member while it rolls
FLAGS = ("renamed", "hook", "retained")


@dataclass(frozen=True)
class Resource:
    type_name: str
    properties: dict
    after: tuple[str, ...] = ()
    renamed: bool = False
    hook: str = ""
    retained: bool = False
    needs: tuple[str, ...] = field(default=(), compare=False, repr=False)  # of a real cloud, as its cases say

    @property
    def declaration(self):
        return all_types()[self.type_name]

    @property
    def references(self):
        return {leaf.name for leaf in leaves(self.properties) if isinstance(leaf, Ref)}

    def having(self, properties):
        """Returns the resource with these properties laid over its own. None takes one out."""
        together = {**self.properties, **properties}
        return replace(self, properties={name: value for name, value in together.items() if value is not None})


@dataclass(frozen=True)
class Design:
    resources: dict[str, Resource] = field(default_factory=dict)
    wrap: str = "inline"

    def having(self, name, resource):
        return replace(self, resources={**self.resources, name: resource})

    def joined(self, case, name):
        """Returns the design with a case's resources. A name that it has already stands for that resource."""
        design = self
        for given, (type_name, properties) in {**case.given, name: (case.type_name, case.create)}.items():
            if given not in design.resources:
                # A case's things are made in order. What nothing names, such as a router interface, is waited for.
                named = {other for resource in design.resources.values() for other in resource.references}
                after = tuple(other for other in case.given if other in design.resources.keys() - named)
                design = design.having(
                    given, Resource(type_name, design.by_reference(properties), after, needs=case.needs)
                )
        return design

    def by_reference(self, properties):
        """Returns the properties with `get_resource` in place of the name of another resource."""
        names = {r.properties.get("name"): name for name, r in self.resources.items()}

        def refer(leaf):
            return Ref(names[leaf]) if isinstance(leaf, Unique) and leaf in names else leaf

        return {name: value if name == "name" else map_leaves(value, refer) for name, value in properties.items()}

    def without(self, name):
        """Returns the design without a resource, and without those that name it."""
        gone = {other for other in self.resources if name in self.needed_by(other, waits=False)}
        kept = {other: resource for other, resource in self.resources.items() if other not in gone}
        waiting = {other: replace(r, after=tuple(n for n in r.after if n in kept)) for other, r in kept.items()}
        return replace(self, resources=waiting)

    def needed_by(self, name, waits=True):
        """Returns a resource's name, with those of all that it depends on."""
        found, unread = set(), [name]
        while unread:
            if (other := unread.pop()) not in found and other in self.resources:
                found.add(other)
                unread += [*self.resources[other].references, *self.resources[other].after * waits]
        return found

    def spelled(self, name):
        return f"{name}-renamed" if name in self.resources and self.resources[name].renamed else name

    def path(self, name):
        return WRAPS[self.wrap] + self.spelled(name)

    def filled(self, value, suffix, outside=None):
        """Returns a case's value as a template has it. `outside` has the ids of resources in another stack."""

        def fill(leaf):
            if isinstance(leaf, Unique):
                return f"{leaf.prefix}-{suffix}{leaf.ending}"
            if not isinstance(leaf, Ref):
                return leaf
            if leaf.name in (outside or {}):
                return outside[leaf.name]
            name = self.spelled(leaf.name)
            return {"get_attr": [name, leaf.attribute]} if leaf.attribute else {"get_resource": name}

        return map_leaves(value, fill)

    def source(self, suffix, outside=None):
        resources = {
            self.spelled(name): {
                "type": resource.type_name,
                "properties": self.filled(resource.properties, suffix, outside),
                "depends_on": [self.spelled(other) for other in resource.after],
                **({"deletion_policy": "Retain"} if resource.retained else {}),
            }
            for name, resource in self.resources.items()
        }
        text = json.dumps({**VERSION, "resources": resources}, ensure_ascii=False)
        if self.wrap == "inline":
            hooks = {self.spelled(name): {"hooks": r.hook} for name, r in self.resources.items() if r.hook}
            return Source(text, {}, {"resource_registry": {"resources": hooks}})
        return Source(json.dumps({**VERSION, "resources": {"site": self._wrapper()}}), {"site.yaml": text}, {})

    def _wrapper(self):
        if self.wrap == "stack":
            return {"type": "OS::Heat::Stack", "properties": {"template": {"get_file": "site.yaml"}}}
        if self.wrap == "file":
            return {"type": "site.yaml"}
        by_url = {"type": "AWS::CloudFormation::Stack", "properties": {"TemplateURL": "site.yaml"}}
        count = int(self.wrap[-1])
        members = {"count": count, "resource_def": by_url if count == 1 else {"type": "site.yaml"}}
        rolling = {"update_policy": {"rolling_update": WITH_A_SPARE}} if count > 1 else {}
        return {"type": "OS::Heat::ResourceGroup", "properties": members, **rolling}

    def told(self, earlier):
        """Says how it differs from an earlier design."""
        lines = [f"wrap: {self.wrap}"] * (self.wrap != earlier.wrap)
        lines += [f"- {name}" for name in earlier.resources if name not in self.resources]
        for name, resource in self.resources.items():
            if (old := earlier.resources.get(name)) is None:
                lines.append(f"+ {name}: {resource.type_name} {resource.properties} {resource.hook}")
                lines[-1] += "(renamed)" * resource.renamed + "(retained)" * resource.retained
            elif replace(old, after=resource.after) != resource:
                was, now = ({**r.properties, **{flag: getattr(r, flag) for flag in FLAGS}} for r in (old, resource))
                lines.append(f"~ {name}: { {n: now.get(n) for n in was | now if was.get(n) != now.get(n)} }")
        return "".join(f"\n      {line}" for line in lines)
