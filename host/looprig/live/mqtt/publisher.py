"""Publishes a session over MQTT. Whatever the broker does, the loop only ever leaves a note."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import aiomqtt

from looprig.engine.engine import Step
from looprig.engine.plain import to_json
from looprig.live.mqtt.broker import Address, connect
from looprig.system.clock import give_way

_MOST_WAITING_EVENTS = 10_000
_RETRY_S = 0.5
_log = logging.getLogger(__name__)


class _DirectWriter:
    """aiomqtt writes three turns of the loop after it is asked to. Its paho client can at once."""

    def __init__(self, client: aiomqtt.Client) -> None:
        self._paho = client._client
        self._loop = asyncio.get_running_loop()
        # aiomqtt's own hook would go on to watch a socket that has been written to meanwhile.
        self._paho.on_socket_register_write = self._watch_soon

    def publish(self, topic: str, payload: bytes) -> bool:
        """Tells whether the socket took it all. The rest stays queued."""
        result = self._paho.publish(topic, payload)
        self._paho.loop_write()
        give_way()
        return result.rc == 0 and not self._paho.want_write()

    def _watch_soon(self, *_: object) -> None:
        self._loop.call_soon(self._watch)

    def _watch(self) -> None:
        if self._paho.want_write() and (connection := self._paho.socket()):
            self._loop.add_writer(connection.fileno(), self._paho.loop_write)


class Publisher:
    """Of the states that wait, the newest wins. Of the events, the oldest are dropped."""

    def __init__(self, address: Callable[[], Address], rig: str, task: str) -> None:
        self.has_tried = asyncio.Event()
        self._address = address
        self._prefix = f"looprig/{rig}/"
        self._task = task
        self._status = "waiting"
        self._state: bytes | None = None
        self._sent_state: bytes | None = None
        self._idle_writer: _DirectWriter | None = None
        self._events: deque[Step] = deque(maxlen=_MOST_WAITING_EVENTS)
        self._has_work = asyncio.Event()
        self._is_closing = False
        self.is_reachable = True

    def publish_state(self, status: str, state: bytes) -> None:
        self._state = state
        if self._idle_writer and self._idle_writer.publish(self._prefix + "state", state):
            self._sent_state = state
        if self._state is not self._sent_state or status != self._status:
            self._status, self._idle_writer = status, None
            self._has_work.set()

    def publish_event(self, step: Step) -> None:
        self._events.append(step)
        self._has_work.set()

    def close(self) -> None:
        """Makes `run` return once all is sent."""
        self._is_closing = True
        self._has_work.set()

    async def run(self) -> None:
        address = None
        while not self._is_closing:
            try:
                async with self._client(address := self._address()) as client:
                    if not self.is_reachable:
                        _log.info("The broker at %s answers again.", address)
                    self.is_reachable = True
                    await self._serve(client)
            except aiomqtt.MqttError as error:
                if self.is_reachable:
                    _log.warning("No broker at %s (%s); trying on.", address, error)
                self.is_reachable = False
                self.has_tried.set()
                await asyncio.sleep(0 if self._is_closing else _RETRY_S)

    def _client(self, address: Address) -> aiomqtt.Client:
        will = aiomqtt.Will(self._prefix + "status", self._status_json("offline"), 1, retain=True)
        return connect(address, will=will)

    async def _serve(self, client: aiomqtt.Client) -> None:
        async def notice_disconnection() -> None:
            with suppress(aiomqtt.MqttError):
                async for _ in client.messages:
                    pass
            self._has_work.set()

        writer = _DirectWriter(client)
        watcher = asyncio.create_task(notice_disconnection())
        sent_status = self._sent_state = None
        try:
            while not watcher.done():
                self._has_work.clear()
                self._idle_writer = None
                if self._state is not self._sent_state:
                    self._sent_state = self._state
                    await client.publish(self._prefix + "state", self._state)
                if self._status != sent_status:
                    sent_status = self._status
                    status = self._status_json(sent_status)
                    await client.publish(self._prefix + "status", status, 1, retain=True)
                    self.has_tried.set()
                if self._events:
                    await client.publish(self._prefix + "events", to_json(self._events.popleft()))
                elif not self._has_work.is_set():
                    if self._is_closing:
                        return
                    self._idle_writer = writer
                    await self._has_work.wait()
            raise aiomqtt.MqttError("it closed the connection")
        finally:
            self._idle_writer = None
            watcher.cancel()

    def _status_json(self, status: str) -> bytes:
        return to_json({"status": status, "task": self._task})
