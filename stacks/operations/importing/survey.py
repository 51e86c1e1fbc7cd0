"""Completes the first records by walking the template over them and refreshing each. It stores and changes nothing."""

import functools
import re
import time
from dataclasses import replace
from typing import Any

from resources.contract import Failure, Health, ResourceType
from resources.heat.waiting.handles import Handle
from resources.neutron.routers.router_interface import RouterInterface
from resources.rest import RestObject
from resources.schema import Reference
from resources.values import Values, leaves, map_leaves, marked_like, secret, secrets_in
from stacks.engine.apply.walk import build_tree, evaluate_outputs
from stacks.engine.evaluate.place import Place
from stacks.engine.lifecycle.preview import preview_run
from stacks.engine.lifecycle.start import Target
from stacks.engine.runtime.refresh import refresh
from stacks.engine.runtime.scheduler import call
from stacks.engine.state.declarations import type_of
from stacks.engine.state.run import Run
from stacks.models import Operation, OperationKind, Stack
from stacks.operations.importing.discovery import Discovered
from stacks.operations.importing.seeds import seeds
from stacks.operations.importing.software import Software
from stacks.operations.importing.values import Names, RecordedValues, cleaned, contradicted, differing
from stacks.plan.paths import name_of
from stacks.plan.record import Doubt, Record, State


class Survey:
    """The walk over one imported stack.

    `sound` says that Heat's last change completed. `typed` has the hidden values that a person gave, by name.
    """

    def __init__(
        self,
        stack: Stack,
        target: Target,
        discoveries: list[Discovered],
        software: Software,
        *,
        sound: bool,
        typed: Values,
    ) -> None:
        self.target, self.software, self.sound = target, software, sound
        self.typed = {text: name for name, value in typed.items() for text in secrets_in(secret(value))}
        seeded = list(seeds(discoveries, stack.project.tenant))
        self.seeds = {record.id: record for record, _ in seeded}
        self.discoveries = {record.id: discovered for record, discovered in seeded}
        current = [record for record in self.seeds.values() if record.state is State.CURRENT]
        self.run = preview_run(stack, current, Operation(kind=OperationKind.ADOPT, audit={"members": {}}))
        self.names = Names(functools.cache(self.run.job.cloud.lookup))
        self.settled: set[str] = set()  # the records that the template has described
        self.unseen: dict[str, Failure] = {}  # by record id
        self.mistyped: list[tuple[str, str, str]] = []  # parameter, path, property
        self.readdressed: dict[str, str] = {}  # Heat's address of each handle, and Anneal's

    async def carry_out(self) -> None:
        run = self.run
        await build_tree(run, self.target, self._settle)
        await evaluate_outputs(run, self.target)
        self._keep_only_what_heat_has()
        await run.scheduler.each(self._settle_unwalked(r) for r in run.ledger if r.id not in self.settled)
        self._drop_what_is_gone()
        self._mark_secrets()
        if not self.sound:
            self._add_old_edges()

    @functools.cached_property
    def secrets(self) -> set[str]:
        recorded = [(r.written, r.values, r.attributes) for r in self.run.ledger]
        return self.target.program.secrets() | secrets_in(recorded)

    async def _settle(self, run: Run, place: Place, kind: ResourceType) -> None:
        external_id = place.definition.external_id
        record = run.ledger.current(place.path)
        if not record or record.implementation != kind.type_name:
            return
        run.this_pass.dispositions.staying[place.path] = record.id
        external = record.physical_id == external_id
        made = await call(lambda: self._made(record, kind, {} if external else place.evaluated.written))
        facts = place.facts(run, made.references.values()) | {"external": external}
        if self.discoveries[record.id].unfinished:
            wanted = (await call(lambda: self.names.made(kind, place.evaluated.written))).values
            facts |= {"attempted": {name: wanted.get(name) for name in differing(kind, made.values, wanted)}}
        self.settled.add(record.id)
        await self._look(run.ledger.put(run.ledger[record.id].but(**vars(made)).but(**facts)))

    def _made(self, record: Record, kind: ResourceType, written: Values) -> RecordedValues:
        applied = self._applied(record)
        if self.sound and applied is not None:
            wrong = contradicted(kind, written, applied, self.typed)
            self.mistyped += [(self.typed[text], record.path, name) for name, text in wrong]
        if self.sound or applied is None:
            return self.names.as_reached(kind, written, applied)
        return self.names.as_applied(kind, written, applied)

    def _applied(self, record: Record) -> Values | None:
        if (applied := self.discoveries[record.id].applied) is None:
            return None
        return cleaned(type_of(record), map_leaves(applied, self._with_new_addresses))

    def _with_new_addresses(self, leaf: Any) -> Any:
        if not (self.readdressed and isinstance(leaf, str)):
            return leaf
        old = "|".join(map(re.escape, sorted(self.readdressed, key=len, reverse=True)))
        return re.sub(old, lambda found: self.readdressed[found[0]], leaf)

    async def _settle_unwalked(self, record: Record) -> None:
        """Completes a record that the walk missed: it left the template, was replaced, or needs what was never made."""
        if record.container:
            members = self.run.ledger.members(record.path)
            outline = {name_of(r.path): r.type_name for r in members if r.state is State.CURRENT}
            self.run.ledger.change(record.id, outline=record.outline or outline)
            return
        made = await call(lambda: self.names.made(type_of(record), self._applied(record) or {}))
        await self._look(self.run.ledger.change(record.id, **vars(made)))

    async def _look(self, record: Record) -> None:
        run, kind = self.run, type_of(record)
        if kind.pure:
            run.ledger.change(
                record.id, attributes={**kind.predict(record.values, None, frozenset()), **record.attributes}
            )
        try:
            if self.software.covers(record):
                run.ledger.change(record.id, checked=time.time(), **await call(lambda: self.software.look(record)))
            else:
                await refresh(run, run.ledger[record.id])
        except Failure as error:
            self.unseen[record.id] = error
            run.ledger.change(record.id, doubt=Doubt.ASKED)
        except KeyError:  # without its properties, some types cannot tell what to look at
            self.unseen[record.id] = Failure("Its properties are not known.")
            run.ledger.change(record.id, doubt=Doubt.ASKED)
        else:
            await self._learn(run.ledger[record.id], kind)

    async def _learn(self, record: Record, kind: ResourceType) -> None:
        """Adds to a record what its type would have noted had Anneal created the thing."""
        discovered, shown = self.discoveries[record.id], record.attributes.get("show")
        if isinstance(kind, Handle):
            self.readdressed |= {
                old: record.attributes[n] for n, old in discovered.attributes.items() if record.attributes[n]
            }
        if not isinstance(shown, dict):
            return
        if shown.get("name") and "name" not in record.values:
            self.run.ledger.change(record.id, name=shown["name"])
        if isinstance(kind, RestObject):
            self.run.ledger.change(record.id, data=kind.noted(shown, record.values) or {})
        if isinstance(kind, RouterInterface):
            self.run.ledger.change(record.id, data={"port": shown["id"]})
        if discovered.applied is None and (images := _images_seen(record, kind)):
            made = self.names.made(kind, record.written, {**record.references, **images})
            await refresh(self.run, self.run.ledger.change(record.id, **vars(made)))

    def _keep_only_what_heat_has(self) -> None:
        """Undoes the walk's own edits: it opens containers that were never made, and drops members between batches."""
        ledger = self.run.ledger
        for record in ledger:
            if record.id not in self.seeds:
                ledger.drop(record.id)
            elif self.run.this_pass.dispositions.unwanted(record.path):
                ledger.change(record.id, state=State.RETIRED)
        for seed in self.seeds.values():
            if not ledger.get(seed.id):
                ledger.put(seed.but(state=State.RETIRED) if seed.state is State.CURRENT else seed)

    def _drop_what_is_gone(self) -> None:
        current = {(r.implementation, r.physical_id) for r in self.run.ledger if r.state is State.CURRENT}
        for record in self.run.ledger:
            gone = record.health is Health.MISSING or (record.implementation, record.physical_id) in current
            if gone and record.state is not State.CURRENT:
                self.run.ledger.drop(record.id)

    def _mark_secrets(self) -> None:
        """Marks the secrets in the values that came from Heat and the cloud as plain text."""
        told = ("written", "values", "attributes", "drift")
        self.run.scrub.learn(secret(list(self.secrets)))
        for record in self.run.ledger:
            self.run.ledger.change(record.id, **{n: marked_like(vars(record)[n], self.secrets) for n in told})

    def _add_old_edges(self) -> None:
        """Makes each record depend on what its values name, as the template has only the failed update's edges."""
        ledger = self.run.ledger
        for record in ledger:
            owners = (ledger.owner(leaf) for leaf in leaves(dict(record.values)) if isinstance(leaf, str))
            needs = {*record.needs, *(owner.id for owner in owners if owner and owner.path != record.path)}
            ledger.put(replace(record, needs=tuple(sorted(need for need in needs if ledger.get(need)))))


def _images_seen(record: Record, kind: ResourceType) -> dict[str, str]:
    """Returns the image that is in use for each image name that has drifted.

    No event says which image the name stood for, and taking another would rebuild the server.
    """
    declared = {name: kind.properties.get(name) for name in record.drift}
    images = [name for name, of in declared.items() if isinstance(of, Reference) and of.kind == "image"]
    return {f"image:{record.written[name]}": record.drift[name] for name in images if name in record.written}
