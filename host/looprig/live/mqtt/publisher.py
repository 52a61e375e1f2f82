"""Publishes a session over MQTT. Whatever the broker does, the loop only ever leaves a note."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable

from looprig.engine.engine import Step
from looprig.engine.plain import to_json
from looprig.live.mqtt.broker import Address
from looprig.live.mqtt.outlet import Outlet, open_outlet

_MOST_WAITING_EVENTS = 10_000
_RETRY_S = 0.5
_log = logging.getLogger(__name__)


class Publisher:
    """Of the states that wait, the newest wins. Of the events, the oldest are dropped."""

    def __init__(self, address: Callable[[], Address], rig: str, task: str) -> None:
        self.has_tried = asyncio.Event()
        self._address = address
        self._prefix = f"looprig/{rig}/"
        self._state_topic, self._task = self._prefix + "state", task
        self._status = "waiting"
        self._state: bytes | None = None
        self._sent_state: bytes | None = None
        self._idle_outlet: Outlet | None = None
        self._events: deque[Step] = deque(maxlen=_MOST_WAITING_EVENTS)
        self._has_work = asyncio.Event()
        self._is_closing = False
        self.is_reachable = True

    def publish_state(self, status: str, state: bytes) -> None:
        """At once, unless something else still waits."""
        self._state, is_out = state, False
        if self._idle_outlet:
            self._sent_state, is_out = state, self._idle_outlet.publish(self._state_topic, state)
        if not is_out or status != self._status:
            self._status, self._idle_outlet = status, None
            self._has_work.set()

    def publish_event(self, step: Step) -> None:
        """Queues a step for the topic of events."""
        self._events.append(step)
        self._has_work.set()

    def close(self) -> None:
        """Makes `run` return once all is sent."""
        self._is_closing = True
        self._has_work.set()

    async def run(self) -> None:
        """Publishes until it is closed, and connects again whenever the broker is lost."""
        address, will = None, (self._prefix + "status", self._status_json("offline"))
        while not self._is_closing:
            try:
                async with open_outlet(
                    address := self._address(), will, self._has_work.set
                ) as outlet:
                    if not self.is_reachable:
                        _log.info("The broker at %s answers again.", address)
                    self.is_reachable = True
                    await self._serve(outlet)
            except OSError as error:
                if self.is_reachable:
                    _log.warning("No broker at %s (%s); trying on.", address, error)
                self.is_reachable = False
                self.has_tried.set()
                await asyncio.sleep(0 if self._is_closing else _RETRY_S)

    async def _serve(self, outlet: Outlet) -> None:
        sent_status = self._sent_state = None
        try:
            while not outlet.is_lost:
                self._has_work.clear()
                self._idle_outlet = None
                await outlet.drained()
                if self._state is not None and self._state is not self._sent_state:
                    self._sent_state = self._state
                    await outlet.send(self._state_topic, self._state)
                if self._status != sent_status:
                    sent_status = self._status
                    status = self._status_json(sent_status)
                    await outlet.send(self._prefix + "status", status, is_status=True)
                    self.has_tried.set()
                if self._events:
                    await outlet.send(self._prefix + "events", to_json(self._events.popleft()))
                elif not self._has_work.is_set():
                    if self._is_closing:
                        return
                    self._idle_outlet = outlet
                    await self._has_work.wait()
            raise ConnectionError("it closed the connection")
        finally:
            self._idle_outlet = None

    def _status_json(self, status: str) -> bytes:
        return to_json({"status": status, "task": self._task})
