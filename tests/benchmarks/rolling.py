"""Times a rolling update of 1,000 members against one of 100, in batches of one, for each kind of group that rolls.

Run it as `python -m tests.benchmarks.rolling [KIND ...]`. It exits with 1 if one takes more than 12 times as long.
"""

import json
import statistics
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from typing import NamedTuple

import psutil

from tests.processes.installation import Installation

SMALL, LARGE = 100, 1_000
ROUNDS = 3
MOST_TIMES = 12
VERSION = {"heat_template_version": "2021-04-16"}
MEMBER = {
    **VERSION,
    "parameters": {"word": {"type": "string"}},
    "resources": {"value": {"type": "OS::Heat::Value", "properties": {"value": {"get_param": "word"}}}},
}
ONE_AT_A_TIME = {"rolling_update": {"max_batch_size": 1}}


def _resource(type_name, policy=None, **properties):
    return {"type": type_name, "properties": properties, **({"update_policy": policy} if policy else {})}


def _resource_group(size, member):
    return {"group": _resource("OS::Heat::ResourceGroup", ONE_AT_A_TIME, count=size, resource_def=member)}


def _scaling_group(size, member):
    pace = {"max_batch_size": 1, "min_in_service": size}
    sizes = {"min_size": size, "max_size": size + 1}
    return {"group": _resource("OS::Heat::AutoScalingGroup", resource=member, rolling_updates=pace, **sizes)}


def _deployments(size, word):
    servers = {f"s{n}": {"get_resource": "server"} for n in range(size)}
    given = {"config": {"get_resource": "config"}, "input_values": {"word": word}, "signal_transport": "NO_SIGNAL"}
    return {
        "server": _resource("OS::Heat::DeployedServer"),
        "config": _resource("OS::Heat::SoftwareConfig", config="true", inputs=[{"name": "word"}]),
        "group": _resource("OS::Heat::SoftwareDeploymentGroup", ONE_AT_A_TIME, servers=servers, **given),
    }


# What each kind's resources are, given its size and a word that every member holds.
KINDS = {
    "values": lambda size, word: _resource_group(size, _resource("OS::Heat::Value", value=word)),
    "replaced": lambda size, word: _resource_group(size, _resource("OS::Heat::RandomString", salt=word)),
    "nested": lambda size, word: _resource_group(size, _resource("member.yaml", word=word)),
    "networks": lambda size, word: _resource_group(size, _resource("OS::Neutron::Net", name=word)),
    "scaling": lambda size, word: _scaling_group(size, _resource("OS::Heat::Value", value=word)),
    "scaling networks": lambda size, word: _scaling_group(size, _resource("OS::Neutron::Net", name=word)),
    "deployments": _deployments,
}


class Cost(NamedTuple):
    wall: float
    cpu: float


def measure(up, client, kinds=KINDS, rounds=ROUNDS):
    """Returns, for each kind, the median cost of rolling the small group and of rolling the large one."""
    return {kind: [_rolls(up, client, KINDS[kind], size, rounds) for size in (SMALL, LARGE)] for kind in kinds}


def _rolls(up, client, resources, size, rounds):
    def body():
        template = {**VERSION, "resources": resources(size, uuid.uuid4().hex[:8])}
        return {"template": template, "files": {"member.yaml": json.dumps(MEMBER)}}

    name, costs = f"s{uuid.uuid4().hex[:8]}", []
    stack_id = client.heat("POST", "/stacks", {"stack_name": name, **body()})["stack"]["id"]
    _wait(client, stack_id)
    for _ in range(rounds):
        cpu, start = _cpu(up), time.perf_counter()
        client.heat("PUT", f"/stacks/{name}/{stack_id}", body())
        _wait(client, stack_id)
        costs.append((time.perf_counter() - start, _cpu(up) - cpu))
    client.heat("DELETE", f"/stacks/{name}/{stack_id}")
    _wait(client, stack_id)
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def _wait(client, stack_id):
    start = time.perf_counter()
    while True:
        [stack] = client.heat("GET", f"/stacks?id={stack_id}&show_deleted=true")["stacks"]
        if not stack["stack_status"].endswith("IN_PROGRESS"):
            assert stack["stack_status"].endswith("COMPLETE"), stack["stack_status_reason"]
            return
        time.sleep(max(0.005, (time.perf_counter() - start) / 50))


def _cpu(up):
    seconds = 0.0
    for process in up.family():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def run(kinds=KINDS, rounds=ROUNDS):
    """Measures on an installation of its own and prints a table. Returns the highest ratio of wall times."""
    with tempfile.TemporaryDirectory(prefix="anneal-") as folder, Installation(folder) as anneal:
        up, client = anneal.up(), anneal.client()
        _rolls(up, client, KINDS["networks"], 2, 3)  # signs in, and waits for the workers to start
        costs = measure(up, client, kinds, rounds)
    print(f"{'Rolling':20}{f'{SMALL:,}: wall':>14}{'CPU':>7}{f'{LARGE:,}: wall':>14}{'CPU':>7}{'times':>14}{'CPU':>7}")
    for kind, (small, large) in costs.items():
        times = f"{large.wall / small.wall:14.1f}{large.cpu / small.cpu:7.1f}"
        print(f"  {kind:18}{small.wall:14.2f}{small.cpu:7.2f}{large.wall:14.2f}{large.cpu:7.2f}{times}")
    print(f"Seconds, the median of {rounds} updates each. The limit is {MOST_TIMES} times.")
    return max(large.wall / small.wall for small, large in costs.values())


def main(names):
    if unknown := set(names) - KINDS.keys():
        return f"There is no kind {min(unknown)}. The kinds are: {', '.join(KINDS)}."
    return int(run(names or KINDS) > MOST_TIMES)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
