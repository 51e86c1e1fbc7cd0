"""Times each operation on 10,000 resources against 1,000, flat and nested, on what `anneal up` starts by default.

Run it as `python -m tests.benchmarks.scaling [SHAPE ...]`. The clock runs from the request until a poll sees the end.
It exits with 1 if an operation takes more than 12 times as long on the large stack, or a worker more than 400 MB.
"""

import json
import statistics
import sys
import tempfile
import threading
import time
import uuid
from collections import defaultdict
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

from tests.processes.installation import Installation

SMALL, LARGE = 1_000, 10_000
ROUNDS = 9  # on a shared machine, one run can take three times as long as another
MOST_TIMES, MOST_MEGABYTES = 12, 400
PER_MEMBER = 10  # a nested template, and nine values in it


class Cost(NamedTuple):
    wall: float
    cpu: float


def flat(size, word, last_word):
    resources = {f"r{n}": _value(word) for n in range(size - 1)} | {"last": _value(last_word)}
    return {"template": _template(resources, outputs={"last": {"value": {"get_attr": ["last", "value"]}}})}


def nested(size, word, last_word):
    """A group of nested templates, each a chain, and one value beside it."""
    chain = {"v0": _value({"get_param": "word"})}
    chain |= {f"v{n}": _value({"get_attr": [f"v{n - 1}", "value"]}) for n in range(1, PER_MEMBER - 1)}
    end = {"end": {"value": {"get_attr": [list(chain)[-1], "value"]}}}
    member = _template(chain, parameters={"word": {"type": "string"}}, outputs=end)
    definition = {"type": "member.yaml", "properties": {"word": f"{word}-%index%"}}
    group = {"count": size // PER_MEMBER, "resource_def": definition}
    resources = {"group": {"type": "OS::Heat::ResourceGroup", "properties": group}, "last": _value(last_word)}
    outputs = {"last": {"value": {"get_attr": ["last", "value"]}}, "ends": {"value": {"get_attr": ["group", "end"]}}}
    return {"template": _template(resources, outputs=outputs), "files": {"member.yaml": json.dumps(member)}}


SHAPES = {"flat": flat, "nested": nested}


def _template(resources, **more):
    return {"heat_template_version": "2021-04-16", "resources": resources, **more}


def _value(value):
    return {"type": "OS::Heat::Value", "properties": {"value": value}}


class Life:
    """One stack from create to delete. Its words are fresh, so nothing is left over from an earlier one."""

    def __init__(self, up, client, shape, size):
        self.up, self.client, self.shape, self.size = up, client, shape, size
        self.costs = {}

    def live(self):
        first, second, third = (uuid.uuid4().hex[:8] for _ in range(3))
        body, name = self.shape(self.size, first, first), f"s{first}"
        with self._timed("create", "CREATE"):
            self.id = self.client.heat("POST", "/stacks", {"stack_name": name, **body})["stack"]["id"]
        stack = f"/stacks/{name}/{self.id}"
        updates = {"update of nothing": (first, first), "update of one": (first, second), "update of all": (third,) * 2}
        for label, words in updates.items():
            body = self.shape(self.size, *words)
            with self._timed(label, "UPDATE"):
                self.client.heat("PUT", stack, body)
            assert self.client.heat("GET", f"{stack}/outputs/last")["output"]["output_value"] == words[1]
        with self._timed("check", "CHECK"):
            self.client.heat("POST", f"{stack}/actions", {"check": None})
        with self._timed("delete", "DELETE"):
            self.client.heat("DELETE", stack)
        return self.costs

    @contextmanager
    def _timed(self, label, action):
        cpu, start = self._cpu(), time.perf_counter()
        yield
        while (status := self._status()).endswith("IN_PROGRESS"):
            time.sleep(max(0.005, (time.perf_counter() - start) / 20))
        self.costs[label] = Cost(time.perf_counter() - start, self._cpu() - cpu)
        assert status == f"{action}_COMPLETE", status

    def _status(self):
        return self.client.heat("GET", f"/stacks?id={self.id}&show_deleted=true")["stacks"][0]["stack_status"]

    def _cpu(self):
        """Returns the CPU seconds of all of Anneal's processes, including workers that have been replaced."""
        return sum(_of_each(self.up.family(), lambda process: sum(process.cpu_times()[:4])))


def _of_each(processes, measure):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            yield measure(process)


@contextmanager
def _watching_memory(up):
    """Yields the resident sizes, in MB, that the cluster's largest process is seen to have."""
    seen, done = [0.0], threading.Event()

    def watch():
        while not done.is_set():
            cluster = up.family()[1:]
            for _ in range(20):
                seen.append(max(_of_each(cluster, lambda process: process.memory_info().rss), default=0) / 1e6)
                time.sleep(0.025)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()


def _measure(up, client, shape):
    """Returns the median cost of each operation at each size."""
    costs = defaultdict(lambda: defaultdict(list))
    for size in (SMALL, LARGE) * ROUNDS:
        for label, cost in Life(up, client, shape, size).live().items():
            costs[label][size].append(cost)
    return {label: [_median(by_size[size]) for size in (SMALL, LARGE)] for label, by_size in costs.items()}


def _median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def _report(name, medians, megabytes):
    """Returns whether a limit was passed."""
    print(f"{name:20}{f'{SMALL:,}: wall':>14}{'CPU':>7}{f'{LARGE:,}: wall':>14}{'CPU':>7}{'times: wall':>14}{'CPU':>7}")
    for label, (small, large) in medians.items():
        times = f"{large.wall / small.wall:14.1f}{large.cpu / small.cpu:7.1f}"
        print(f"  {label:18}{small.wall:14.2f}{small.cpu:7.2f}{large.wall:14.2f}{large.cpu:7.2f}{times}")
    print(f"  The largest worker reached {megabytes:.0f} MB.", flush=True)
    return megabytes > MOST_MEGABYTES or any(large.wall > MOST_TIMES * small.wall for small, large in medians.values())


def main(names):
    if unknown := set(names) - SHAPES.keys():
        return f"There is no shape {min(unknown)}. The shapes are: {', '.join(SHAPES)}."
    faults = []
    for name in names or SHAPES:
        with tempfile.TemporaryDirectory(prefix="anneal-") as folder, Installation(folder) as anneal:
            up, client = anneal.up(), anneal.client()
            Life(up, client, SHAPES[name], 2 * PER_MEMBER).live()  # signs in, and waits for the workers to start
            with _watching_memory(up) as seen:
                medians = _measure(up, client, SHAPES[name])
            faults.append(_report(name, medians, max(seen)))
    print(f"Seconds, the median of {ROUNDS} runs each. Shapes over the limits: {sum(faults)}.")
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
