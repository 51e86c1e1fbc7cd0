"""Times one project's requests while another sends ten costly ones at once.

Run it as `python -m tests.benchmarks.neighbours [FLOOD ...]`.
"""

import json
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from keystoneauth1.exceptions import HttpError

from tests.benchmarks.projects import Projects
from tests.processes.installation import Installation

AT_ONCE = 10
VERSION = {"heat_template_version": "2021-04-16"}


def _patterned(pattern, text):
    return {"type": "string", "default": text, "constraints": [{"allowed_pattern": pattern}]}


def _value(value):
    return {"type": "OS::Heat::Value", "properties": {"value": value}}


def _slow_patterns(count):
    return {**VERSION, "parameters": {f"p{n}": _patterned("(a+)+$|.*", f"{'a' * 22}!{n}") for n in range(count)}}


LATE_YAQL = {"yaql": {"expression": "pow(9, pow(9, $.data))", "data": {"get_attr": ["nine", "value"]}}}
RUNAWAY = {**VERSION, "resources": {"nine": _value(9), "slow": _value(LATE_YAQL)}}
GROUP = {"type": "OS::Heat::ResourceGroup", "properties": {"count": 3000, "resource_def": _value("%index%")}}
FLOODS = {
    "validations": ("/validate", _slow_patterns(3)),
    "previews": ("/stacks/preview", RUNAWAY),
    "creates": ("/stacks", RUNAWAY),
    "large previews": ("/stacks/preview", {**VERSION, "resources": {"group": GROUP}}),
    "long lists": ("/validate", "heat_template_version: rocky\noutputs: {o: {value: [" + "1," * 2_400_000 + "1]}}"),
    "empty lists": ("/validate", json.dumps({**VERSION, "outputs": [[]] * 1_200_000})),
}
MODEST = {
    **VERSION,
    "parameters": {"word": _patterned("[a-z]+", "word")},
    "resources": {"sum": _value({"yaql": {"expression": "1 + 1"}})},
}


def _name():
    return f"s{uuid.uuid4().hex[:8]}"


def _send(client, path, template):
    """Returns the status or the refusal."""
    try:
        answer = client.heat("POST", path, {"stack_name": _name(), "template": template})
    except HttpError as error:
        return error.response.json()["explanation"]
    if path != "/stacks":
        return "answered"
    client.outcome(address := f"/stacks/{answer['stack']['id']}")
    return client.heat("GET", address)["stack"]["stack_status_reason"]


def _timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def main(names):
    with tempfile.TemporaryDirectory(prefix="anneal-") as folder, Installation(folder) as anneal:
        anneal.up()
        costly, modest = Projects(anneal, 2).clients
        for client in (costly, modest):
            _send(client, "/stacks", MODEST)
        print(f"{'Beside ten':18}{'they take':>10}{'a listing':>11}{'a create':>10}  (the slowest, in seconds)")
        for name in names or FLOODS:
            start, listings, creates = time.perf_counter(), [0], [0]
            with ThreadPoolExecutor(AT_ONCE) as threads:
                sent = [threads.submit(_send, costly, *FLOODS[name]) for _ in range(AT_ONCE)]
                while not all(request.done() for request in sent):
                    time.sleep(0.5)
                    listings.append(_timed(modest.heat, "GET", "/stacks?limit=1"))
                    creates.append(_timed(_send, modest, "/stacks", MODEST))
            times = f"{time.perf_counter() - start:10.1f}{max(listings):11.2f}{max(creates):10.2f}"
            print(f"  {name:16}{times}  {' | '.join({request.result() for request in sent})}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
