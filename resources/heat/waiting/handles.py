import hashlib
import json
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from resources.contract import (
    Change,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    Impact,
    NotYet,
    Observation,
    Received,
    ResourceType,
    Thing,
)
from resources.heat.transports import SIGNAL_TRANSPORTS, Transport
from resources.heat.waiting.signals import FAILURE, SUCCESS, Signals
from resources.schema import Attribute, quoted
from resources.values import Values, secret

ENDPOINT = Attribute("The URL to signal. It is good for this handle alone.", secret=True)


class Handle(ResourceType):
    fields: ClassVar[Mapping[str, str]] = {name: name for name in ("status", "reason", "data", "id")}

    def attributes_of(self, url: str, values: Values) -> Values:
        return {"endpoint": url}

    def create(self, ctx: Context, values: Values) -> Done:
        thing = self._addressed(ctx, Thing(ctx.token, values))
        self._signals(ctx, thing).open()
        return Done(ctx.token, thing.attributes)

    def settle(self, ctx: Context, thing: Thing) -> Done:
        return self.create(ctx, thing.values)

    def find(self, ctx: Context, values: Values) -> list[str]:
        return [ctx.token] if self._signals(ctx, Thing(ctx.token, values)).is_open() else []

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        return Observation(Health.HEALTHY, attributes=self._addressed(ctx, thing).attributes, complete=True)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        self._signals(ctx, thing).close()
        return Done()

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        if self.always_replaced(thing.values):
            return  # its signals are meant to last for one update
        if any(signal.data for signal in self._signals(ctx, thing).by_id(wait_began=0).values()):
            yield Effect(Impact.LOSES_DATA, "the data that its signals brought is discarded")

    def signal(self, ctx: Context, thing: Thing, message: Any) -> Received:
        message = {} if message is None else message
        if not isinstance(message, dict) or not message.keys() <= self.fields.keys():
            raise Failure(f"a signal must be a JSON object with no keys but {', '.join(self.fields)}")
        sent = {self.fields[key]: value for key, value in message.items()}
        if sent.get("status", SUCCESS) not in (SUCCESS, FAILURE):
            raise Failure(f"a signal's status must be {SUCCESS} or {FAILURE}, not {quoted(sent['status'])}")
        signal = self._signals(ctx, thing).add(sent)
        return Received(f"status:{signal.status} reason:{signal.reason}")

    def metadata(self, ctx: Context, thing: Thing) -> Values:
        spelling = {name: key for key, name in self.fields.items()}
        signals = self._signals(ctx, thing).by_id(wait_began=0)
        return {key: {spelling[name]: part for name, part in vars(signal).items()} for key, signal in signals.items()}

    def _signals(self, ctx: Context, thing: Thing) -> Signals:
        return Signals(ctx.store, self.reference(self._addressed(ctx, thing)))

    def _addressed(self, ctx: Context, thing: Thing) -> Thing:
        """Return the handle with its URL. An existing URL is kept, as a new one would replace servers."""
        if thing.attributes.get("endpoint"):
            return thing
        return replace(thing, attributes=self.attributes_of(ctx.urls.signal(), thing.values))


class WaitConditionHandle(Handle):
    """Receives the signals that a WaitCondition waits for. A signal may give status, reason, data and id."""

    type_name = "OS::Heat::WaitConditionHandle"
    properties = {
        "signal_transport": Transport(
            doc="How guests signal. With NO_SIGNAL they are given no address.",
            default="TOKEN_SIGNAL",
            allowed=(*SIGNAL_TRANSPORTS, "TOKEN_SIGNAL"),
        )
    }
    attributes = {
        "curl_cli": Attribute("A command that signals success. Add --data-binary to say more.", secret=True),
        "endpoint": ENDPOINT,
        "token": Attribute("For scripts that send an X-Auth-Token. The URL is enough without it.", secret=True),
        "signal": Attribute("JSON text with the URL under alarm_url.", secret=True),
    }

    def attributes_of(self, url: str, values: Values) -> Values:
        if values["signal_transport"] == "NO_SIGNAL":
            return {"curl_cli": None, "endpoint": None, "token": None, "signal": "{}"}
        token = hashlib.sha256(url.encode()).hexdigest()
        headers = (f"X-Auth-Token: {token}", "Content-Type: application/json", "Accept: application/json")
        command = shlex.join(["curl", "-i", "-X", "POST", *(word for h in headers for word in ("-H", h)), url])
        found = {"curl_cli": command, "endpoint": url, "token": token, "signal": json.dumps({"alarm_url": url})}
        return {name: secret(text) for name, text in found.items()}

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Keep the handle for another transport. One URL serves them all, and a new one would replace servers."""
        return () if "NO_SIGNAL" in (it["signal_transport"] for it in (thing.values, change.values)) else change.names


class UrlHandle(Handle):
    """A handle in CloudFormation's manner: its reference is the URL to signal."""

    fields = {"Status": "status", "Reason": "reason", "Data": "data", "UniqueId": "id"}
    attributes = {"endpoint": ENDPOINT}

    def reference(self, thing: Thing) -> Any:
        return thing.attributes.get("endpoint")

    def signal(self, ctx: Context, thing: Thing, message: Any) -> Received:
        if message is None:
            return Received("an empty signal was ignored")
        if not isinstance(message, dict) or message.keys() != self.fields.keys():
            raise Failure(f"a signal must be a JSON object with the keys {', '.join(self.fields)}")
        return super().signal(ctx, thing, message)


class UpdateWaitConditionHandle(UrlHandle):
    """A handle that is replaced in every update, so that its wait condition waits again. Its reference is its URL."""

    type_name = "OS::Heat::UpdateWaitConditionHandle"

    def always_replaced(self, values: Values) -> bool:
        return True
