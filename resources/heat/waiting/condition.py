import json
from collections.abc import Iterable
from dataclasses import replace

from resources.contract import Change, Context, Done, Failure, Health, NotYet, Observation, ResourceType, Thing
from resources.heat.clock import wait
from resources.heat.waiting.signals import FAILURE, Signal, Signals
from resources.schema import Attribute, Integer, Number, Text, quoted
from resources.values import Values, derived

HANDLE = Text(doc="The handle that receives the signals.", required=True)
TIMEOUT = Number(doc="Seconds to wait before failing.", required=True, minimum=1, maximum=43200)
COUNT = Integer(doc="How many signals of success to wait for.", default=1, minimum=1, updatable=True)
DATA = Attribute("JSON text with each signal's data, by its id.", volatile=True)


class WaitCondition(ResourceType):
    """Waits until its handle has received enough signals of success. One signal of failure fails it."""

    type_name = "OS::Heat::WaitCondition"
    known_by = "resource_name"
    properties = {"handle": HANDLE, "timeout": TIMEOUT, "count": COUNT}
    attributes = {"data": DATA}

    def spelled(self, name: str) -> str:
        return name

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return replace(self._wait(ctx, values), physical_id=ctx.token)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self._wait(ctx, thing.values)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        return self._wait(ctx, change.values)

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Keep the condition for another timeout, which matters only to a wait that is still to come."""
        return change.names.intersection([self.spelled("timeout")])

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        return Observation(Health.HEALTHY, attributes=self.read(ctx, thing, frozenset()))

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        handle = thing.values.get(self.spelled("handle"))
        signals = Signals(ctx.store, handle).by_id(ctx.now) if handle else {}
        return self._data(signals) if signals else {}

    def _wait(self, ctx: Context, values: Values) -> Done | NotYet:
        handle, timeout, count = (values[self.spelled(name)] for name in ("handle", "timeout", "count"))
        inbox = Signals(ctx.store, handle)
        signals = inbox.by_id(ctx.started, whole=False)
        if not signals and not inbox.is_open():
            raise Failure(f"{quoted(handle)} is not a wait condition handle")
        if len(signals) >= count or any(signal.status == FAILURE for signal in signals.values()):
            signals = inbox.by_id(ctx.started)
        if failures := [str(signal.reason) for signal in signals.values() if signal.status == FAILURE]:
            inbox.spend_failures(ctx.now)
            raise Failure(f"a signal reported failure: {'; '.join(failures)}")
        if len(signals) >= count:
            return Done(attributes=self._data(signals))
        so_far = f"{len(signals)} of {count} received"
        if waiting := wait(ctx, timeout, reason=f"waiting for signals: {so_far}"):
            return waiting
        reasons = "".join(f" - {signal.reason}" for signal in inbox.by_id(ctx.started).values())
        raise Failure(f"timed out after {timeout} s: {so_far}{reasons}")

    def _data(self, signals: dict[str, Signal]) -> Values:
        data = {key: signal.data for key, signal in signals.items()}
        return {self.spelled("data"): derived(json.dumps(data), data)}
