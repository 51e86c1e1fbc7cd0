"""Valid templates, generated from a few choices, and what each should make."""

import json
from dataclasses import dataclass, fields, replace

from hypothesis import strategies as st

from stacks.hot import Source

VERSION = {"heat_template_version": "2021-04-16"}
CHOICES = {
    "wrap": ["inline", "file", "registry", "emptied", "group of 1", "group of 2", "absent"],
    "subnet_name": ["subnet", "range"],
    "cidr": ["10.0.0.0/24", "10.0.0.0/23", "10.0.4.0/24"],
    "fixed": [False, True],
    "server": ["port", "network", "none"],
    "server_name": ["server", "machine"],
    "flavor": ["m1.tiny", "m1.small"],
    "user_data": ["one", "two"],
    "volume": [False, True],
    "routed": [False, True],
    "visitor": [False, True],
    "mandatory": [False, True],
    "inverted": [False, True],
    "odd_type": ["OS::Heat::RandomString", "OS::Heat::None", "OS::Nova::ServerGroup"],
    "deployments": ["none", "OS::Heat::SoftwareDeployments", "OS::Heat::SoftwareDeploymentGroup"],
}


@dataclass(frozen=True)
class Site:
    """A network with what lives on it."""

    wrap: str = "file"
    subnet_name: str = "subnet"
    cidr: str = "10.0.0.0/24"
    fixed: bool = False
    server: str = "port"
    server_name: str = "server"
    flavor: str = "m1.tiny"
    user_data: str = "one"
    volume: bool = False
    routed: bool = False
    visitor: bool = False  # a port in a template of its own, which knows the network only by name
    mandatory: bool = False
    inverted: bool = False
    odd_type: str = "OS::Heat::RandomString"
    deployments: str = "none"

    def prefixes(self, name):
        """Where each copy of the site's resources is."""
        if self.wrap.startswith("group"):
            return [f"{name}/{index}/" for index in range(int(self.wrap[-1]))]
        return {"inline": [f"{name}_"], "file": [f"{name}/"], "registry": [f"{name}/"]}.get(self.wrap, [])

    @property
    def visited(self):
        return self.visitor and self.wrap in ("file", "registry", "emptied")

    def resources(self, name, prefix=""):
        def ref(resource):
            return {"get_resource": prefix + resource}

        subnet = ref(self.subnet_name)
        address = {"ip_address": self.cidr.rpartition(".")[0] + ".9"} if self.fixed else {}
        made = {
            "net": _resource("OS::Neutron::Net", name=f"{name}-net"),
            self.subnet_name: _resource("OS::Neutron::Subnet", network=ref("net"), cidr=self.cidr),
            "port": _resource("OS::Neutron::Port", network=ref("net"), fixed_ips=[{"subnet": subnet, **address}]),
            "odd": {"type": self.odd_type},
            "left": _resource("OS::Neutron::SecurityGroup"),
            "right": _resource("OS::Heat::TestResource", value={"get_attr": [prefix + self.subnet_name, "cidr"]}),
        }
        first, second = ("left", "right") if self.inverted else ("right", "left")
        made[second]["depends_on"] = prefix + first
        if self.routed:
            made["router"] = _resource("OS::Neutron::Router", external_gateway_info={"network": "public"})
            made["link"] = _resource("OS::Neutron::RouterInterface", router=ref("router"), subnet=subnet)
            made["address"] = _resource("OS::Neutron::FloatingIP", floating_network="public", port_id=ref("port"))
        if self.volume:
            made["volume"] = _resource("OS::Cinder::Volume", size=1)
        if self.server != "none":
            made |= self._server(ref)
            made[self.server_name]["depends_on"] = prefix + "port"  # or it might take the port's fixed address
        return {prefix + key: value for key, value in made.items()}

    def _server(self, ref):
        server = ref(self.server_name)
        network = {"port": ref("port")} if self.server == "port" else {"subnet": ref(self.subnet_name)}
        properties = {"image": "cirros", "flavor": self.flavor, "user_data": self.user_data, "networks": [network]}
        made = {self.server_name: _resource("OS::Nova::Server", **properties, user_data_format="SOFTWARE_CONFIG")}
        if self.volume:
            made["mount"] = _resource("OS::Cinder::VolumeAttachment", instance_uuid=server, volume_id=ref("volume"))
        if self.deployments != "none":
            made["config"] = _resource("OS::Heat::SoftwareConfig", config="true")
            quiet = {"config": ref("config"), "servers": {"only": server}, "signal_transport": "NO_SIGNAL"}
            made["rollout"] = _resource(self.deployments, **quiet)
        return made

    def file(self, name):
        parameters = {"label": {"type": "string"}} if self.mandatory else {}
        outputs = {"cidr": {"value": self.cidr if self.wrap == "emptied" else {"get_attr": ["right", "output"]}}}
        resources = {} if self.wrap == "emptied" else self.resources(name)
        return json.dumps({**VERSION, "parameters": parameters, "resources": resources, "outputs": outputs})


@dataclass(frozen=True)
class Design:
    a: Site = Site()
    b: Site = Site(wrap="absent")

    @property
    def sites(self):
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def changed(self, changes):
        design = self
        for name, choice, value in changes:
            design = replace(design, **{name: replace(design.sites[name], **{choice: value})})
        return design

    def source(self, failing=False):
        resources, files, registry = {}, {}, {}
        for name, site in self.sites.items():
            if site.wrap == "inline":
                resources |= site.resources(name, f"{name}_")
            elif site.wrap != "absent":
                files[f"{name}.yaml"] = site.file(name)
                resources |= _containers(name, site, registry)
            if site.visited:
                port = {} if site.wrap == "emptied" else {"port": _resource("OS::Neutron::Port", network=f"{name}-net")}
                files[f"{name}-visitor.yaml"] = json.dumps({**VERSION, "resources": port})
                resources[f"{name}-visitor"] = {"type": f"{name}-visitor.yaml", "depends_on": name}
        if failing:
            resources["gate"] = _resource("OS::Heat::TestResource", fail=True) | {"depends_on": list(resources)}
        return Source(json.dumps({**VERSION, "resources": resources}), files, {"resource_registry": registry})


def _containers(name, site, registry):
    inner = _resource(f"{name}.yaml", **({"label": "x"} if site.mandatory else {}))
    if site.wrap in ("registry", "emptied"):
        registry[f"My::{name}"], inner["type"] = f"{name}.yaml", f"My::{name}"
    if site.wrap.startswith("group"):
        return {name: _resource("OS::Heat::ResourceGroup", count=int(site.wrap[-1]), resource_def=inner)}
    if site.wrap == "emptied":
        return {name: inner}
    return {name: inner, f"{name}-label": _resource("OS::Neutron::Router", name={"get_attr": [name, "cidr"]})}


def _resource(type_name, /, **properties):
    return {"type": type_name, "properties": properties}


@dataclass(frozen=True)
class Turn:
    """A change that random edits seldom make. Every history opens with one, on top of its own choices."""

    before: dict
    after: dict
    refused: bool = False  # its deletes are refused, and it is rolled back

    @staticmethod
    def edits(choices):
        return [("a", choice, value) for choice, value in choices.items()]


SPELLINGS = CHOICES["deployments"][1:]
TURNS = {
    "emptied": Turn({"wrap": "registry", "visitor": True}, {"wrap": "emptied"}, refused=True),
    "mandatory": Turn({"wrap": "file", "mandatory": False}, {"mandatory": True}),
    "respelled": Turn({"wrap": "file", "server": "port", "deployments": SPELLINGS[0]}, {"deployments": SPELLINGS[1]}),
    "widened": Turn({"wrap": "inline", "server": "port", "cidr": "10.0.0.0/24"}, {"cidr": "10.0.0.0/23"}),
    "renumbered": Turn({"wrap": "file", "cidr": "10.0.0.0/24", "routed": True}, {"cidr": "10.0.4.0/24"}, refused=True),
    "shrunk": Turn({"wrap": "group of 2", "volume": True}, {"wrap": "group of 1"}, refused=True),
}

change = st.sampled_from([(name, choice, value) for name in "aab" for choice in CHOICES for value in CHOICES[choice]])
changes = st.lists(change, max_size=5)
