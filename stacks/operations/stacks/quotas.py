"""Sets what a preview needs against what the project's quotas have left. A preview never fails for lack of them."""

import functools
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import replace

from resources.cloud.quotas import APIS, first_use, read_limits, read_thing
from resources.contract import Cloud, CloudError, Failure, Undecided, Unreachable
from resources.heat.remote_stack import in_other_cloud, region_of
from resources.values import has_unknown
from stacks.engine.evaluate.programs import load_program
from stacks.engine.lifecycle.preview import preview_operation
from stacks.engine.lifecycle.start import Target, identity_of
from stacks.engine.runtime.clouds import cloud_of
from stacks.hot import Invalid
from stacks.models import Stack
from stacks.operations.clouds.regions import cloud_in, inherited
from stacks.plan.preview import Preview
from stacks.plan.quotas import Demand, QuotaNeed, Transition, peak
from stacks.plan.texts import first_few

PATIENCE, SHORT_PATIENCE = 2.0, 0.25  # seconds; the second is for a service that did not answer in time last time
MOST_STACKS = 20  # of OS::Heat::Stack, each of which takes a preview of its own
MOST_NAMED = 5

Answer = Future[list[QuotaNeed]]
_latest: dict[tuple[str, str], Answer] = {}  # by project and service: the last question to a service that was slow


def with_quotas(preview: Preview, stack: Stack, target: Target | None) -> Preview:
    """Return the preview with its `quotas`. Only the services of which it takes something are asked."""
    demand = preview.demand
    if target and demand.stacks:
        _add_stacks(demand, stack, target)
    services = sorted(APIS.keys() & {service for service, _ in demand.taken()})
    needs, gaps = _needs(stack, demand, services) if services else ([], [])
    if paths := list(dict.fromkeys(demand.uncounted)):
        gaps.append(f"What is inside {first_few(paths, MOST_NAMED)} is not counted.")
    ordered = sorted(needs, key=lambda need: not need.short)
    return replace(preview, demand=Demand(), quotas=tuple(ordered), quota_gaps=tuple(gaps))


def _needs(stack: Stack, demand: Demand, services: list[str]) -> tuple[list[QuotaNeed], list[str]]:
    """Ask the services at the same time. Returns their figures, and a sentence for each that gave none."""
    try:
        cloud = cloud_of(stack)
    except Failure:
        return [], ["The cloud could not be asked for its quotas."]
    began, needs, gaps = time.monotonic(), [], []
    slow = {service for service in services if (stack.project_id, service) in _latest}
    answers = {service: _ask(cloud, stack.project_id, service, demand) for service in services}
    for service, answer in answers.items():
        if answer:
            wait([answer], max(began + (SHORT_PATIENCE if service in slow else PATIENCE) - time.monotonic(), 0))
        if answer and answer.done() and not answer.exception():
            needs += answer.result()
        else:
            gaps.append(f"{APIS[service].title} did not tell its quotas{_why(answer)}.")
            if answer and not answer.done():
                _latest[stack.project_id, service] = answer
    return needs, gaps


def _ask(cloud: Cloud, project_id: str, service: str, demand: Demand) -> Answer | None:
    """Start the question on a thread that nobody has to wait for. None while a slow service has yet to answer one."""
    if (earlier := _latest.get((project_id, service))) and not earlier.done():
        return None
    answer: Answer = Future()

    def ask() -> None:
        began = time.monotonic()
        try:
            needs = _needs_of(cloud, service, demand)
        except Exception as error:  # whatever a cloud answers, the preview stands
            if isinstance(error, Unreachable):
                _latest[project_id, service] = answer
            answer.set_exception(error)
            return
        answer.set_result(needs)
        if time.monotonic() - began < PATIENCE:
            _latest.pop((project_id, service), None)

    threading.Thread(target=ask, name="quotas", daemon=True).start()
    return answer


def _needs_of(cloud: Cloud, service: str, demand: Demand) -> list[QuotaNeed]:
    taken = {name for of, name in demand.taken() if of == service}
    thing = functools.cache(functools.partial(read_thing, cloud))
    limits = read_limits(cloud, service, key_pairs="key_pairs" in taken)
    needs, besides = [], first_use(limits, taken)
    for name, (limit, used) in sorted(limits.items()):
        if limit >= 0 and (name in taken or name in besides or name.partition("_")[0] in taken):
            needed, exact = peak(demand, service, name, lambda asked: thing(asked.kind, asked.id).get(asked.field))
            if (needed := needed + besides.get(name, 0)) or not exact:
                needs.append(QuotaNeed(service, name, needed, limit, used, exact))
    return needs


def _why(answer: Answer | None) -> str:
    if not (answer and answer.done()):
        return " in time"
    error = answer.exception()
    return f" (it answered {error.status})" if isinstance(error, CloudError) and error.status else ""


def _add_stacks(demand: Demand, stack: Stack, target: Target) -> None:
    """Add the demands of the OS::Heat::Stacks in the project's own region, at any depth."""
    waiting = [(transition.record.path, transition, target) for transition in demand.stacks]
    for number, (path, transition, asking) in enumerate(waiting):
        try:
            inner, aim = _inner_demand(stack, transition, asking) if number < MOST_STACKS else (None, None)
        except (Failure, Invalid, Undecided):
            inner = aim = None
        if not (inner and aim):
            demand.uncounted.append(path)
            continue
        demand.sequences += inner.sequences
        demand.planned |= inner.planned
        demand.uncounted += (f"{path}/{below}" for below in inner.uncounted)
        waiting += ((f"{path}/{each.record.path}", each, aim) for each in inner.stacks)


def _inner_demand(stack: Stack, transition: Transition, asking: Target) -> tuple[Demand, Target]:
    """Preview the stack behind an OS::Heat::Stack. Raises `Undecided` if it is elsewhere or is not known yet."""
    record, values = transition.record, transition.after or {}
    template, parameters = values["template"], values["parameters"]
    known = isinstance(parameters, dict) and not has_unknown([template, *parameters, values.get("context")])
    if not known or in_other_cloud(values) or cloud_in(stack.project, region_of(values)):
        raise Undecided
    inner = Stack.objects.live().filter(project=stack.project, id=record.physical_id).first()
    inner = inner or Stack(project=stack.project, name=record.name, delegation_id=stack.delegation_id)
    program = load_program(inherited(asking.program, template, parameters))
    target = Target(program, program.root(identity_of(inner)))
    return preview_operation(inner, target).demand, target
