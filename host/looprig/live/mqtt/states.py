"""Publishes each change of a session's state at once, and under load only the newest."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

from looprig.engine.engine import Engine, Status, Step
from looprig.engine.inputs import Action, Signal
from looprig.engine.plain import to_json, to_plain
from looprig.live.component import Component, Health, Inbox, Published
from looprig.live.mqtt.publisher import Publisher
from looprig.session.facts import Presence
from looprig.session.sources import SourceKind, source_named
from looprig.system.clock import now_ns, precise_alarm

# States may leave this often in the long run, and a few at a time without waiting.
_INTERVAL_NS = 2_000_000
_BURST_NS = 8 * _INTERVAL_NS


class States(Component):
    """Runs the publisher. Announces Published whenever the task has run."""

    takes = (Step, Presence)

    def __init__(
        self, engine: Engine, publisher: Publisher, with_events: bool, inbox: Inbox
    ) -> None:
        self._engine, self._publisher, self._inbox = engine, publisher, inbox
        self._with_events = with_events
        self._publishing: asyncio.Task[None] | None = None
        self._newest = Published(0)
        self._published: tuple[Status, object] | None = None
        self._free_ns = 0
        self._waiting_ns: int | None = None
        self._alarm = precise_alarm(self._publish_late)

    async def start(self) -> None:
        self._show(now_ns())
        self._publishing = self._inbox.spawn(self._publisher.run())
        with suppress(TimeoutError):  # so that subscribers see the session from its start
            await asyncio.wait_for(self._publisher.has_tried.wait(), 1)

    def take(self, message: Step | Presence) -> None:
        if isinstance(message, Step):
            if message.changed:
                self._show(message.applied_ns)
            if self._with_events and isinstance(message.input, Action | Signal):
                self._publisher.publish_event(message)
        elif message.present and source_named(message.source).kind is SourceKind.REMOTE:
            self._published = None  # it has just begun to listen
            self._show(now_ns())

    def health(self) -> Iterator[Health]:
        if self._publisher.is_reachable:
            yield Health("MQTT", "the state is being published")
        else:
            cure = "Start the broker, or check the network. The session and its record go on."
            yield Health("MQTT", "the broker does not answer", cure)

    async def close(self, end_ns: int) -> None:
        self._publish_late()
        self._alarm.close()
        self._publisher.close()
        if self._publishing:
            await asyncio.wait([self._publishing], timeout=1)

    def _show(self, time_ns: int) -> None:
        """The task has run, at this time."""
        is_waiting, self._waiting_ns = self._waiting_ns is not None, time_ns
        if is_waiting:
            return
        if time_ns >= self._free_ns:
            self._publish_waiting()
        else:
            self._alarm.set(self._free_ns)

    def _publish_late(self) -> None:
        try:
            self._publish_waiting()
        except Exception as error:
            self._inbox.fail(error)

    def _publish_waiting(self) -> None:
        time_ns, self._waiting_ns = self._waiting_ns, None
        if time_ns is None:
            return
        newest = status, state = self._engine.status, self._engine.task.state()
        # A press that moves nothing must not be told by a message that says nothing new.
        if newest != self._published:
            self._published = newest
            seq = self._newest.seq + 1
            fields = {"seq": seq, "time_ns": time_ns, "status": status, **to_plain(state)}
            self._publisher.publish_state(status, to_json(fields))
            self._newest = Published(seq)
            self._free_ns = max(self._free_ns, now_ns() - _BURST_NS) + _INTERVAL_NS
        self._inbox.announce(self._newest)
