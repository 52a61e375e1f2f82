"""Runs amqtt's broker with our rules, where Mosquitto is not installed."""

import asyncio
import logging
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.plugins.base import BaseAuthPlugin, BaseTopicPlugin
from amqtt.session import ApplicationMessage, Session
from paho.mqtt.client import topic_matches_sub

from looprig.live.mqtt.embedded import rules

_MOST_UNSENT_BYTES = 32_768  # beyond what the system's own buffers hold
_CONNECT_S = 10
_CONNECT_START = 16  # bytes, which reach beyond the keep-alive interval
_AT_QOS_0 = ("looprig/+/state", "looprig/+/events")


def _is_among(topic: str | None, filters: tuple[str, ...]) -> bool:
    return any(topic_matches_sub(wanted, topic or "") for wanted in filters)


def _is_trusted(session: Session | None, password: str) -> bool:
    """Without a password the broker is closed to the network, and trusts everyone."""
    given = (session and session.password) or ""
    return not password or secrets.compare_digest(given.encode(), password.encode())


class Guard(BaseAuthPlugin, BaseTopicPlugin):
    """Others may hear only the public topics, and send only inputs."""

    @dataclass
    class Config(BaseAuthPlugin.Config):
        password: str = ""

    async def authenticate(self, *, session: Session) -> bool:
        return self._trusts(session) or not session.will_flag  # a will could go to any topic

    async def topic_filtering(
        self,
        *,
        session: Session | None = None,
        topic: str | None = None,
        action: Action | None = None,
    ) -> bool:
        if action == Action.PUBLISH and _is_among(topic, _AT_QOS_0):
            return False  # the next method has passed it on
        public = rules.PUBLIC_TO_WRITE if action == Action.PUBLISH else rules.PUBLIC_TO_READ
        return self._trusts(session) or action == Action.SUBSCRIBE or _is_among(topic, public)

    async def on_broker_message_received(
        self, *, client_id: str, message: ApplicationMessage | None
    ) -> None:
        """amqtt would give these the subscriber's QoS, and keep them all for one that is away."""
        context: Any = self.context
        is_ours = message and _is_among(message.topic, _AT_QOS_0)
        if message and is_ours and self._trusts(context.get_session(client_id)):
            await context.broadcast_message(message.topic, message.data, qos=0)

    def _trusts(self, session: Session | None) -> bool:
        config: Any = self.config
        return _is_trusted(session, config.password)


class _Reader(StreamReaderAdapter):
    """Knows how long its client may stay silent, and ends it at a packet that is too large."""

    def __init__(self, reader: asyncio.StreamReader, transport: asyncio.WriteTransport) -> None:
        super().__init__(reader)
        self._transport = transport
        self._start, self._loop = b"", asyncio.get_running_loop()
        self._heard_s = self._loop.time()

    @property
    def is_overdue(self) -> bool:
        """amqtt itself ignores the keep-alive interval, and so would never publish a will."""
        return self._loop.time() - self._heard_s > self._patience_s()

    async def read(self, n: int = -1) -> bytes:
        if n > rules.LARGEST_PACKET:
            self._transport.abort()
            await super().read()  # or amqtt would take what is left of it for more packets
            raise asyncio.IncompleteReadError(b"", n)
        data = await super().read(n)
        self._start += data[: _CONNECT_START - len(self._start)]
        self._heard_s = self._loop.time()
        return data

    def _patience_s(self) -> float:
        """In a CONNECT, the interval follows the protocol's name, its level and the flags."""
        _, name, rest = self._start.partition(b"MQTT")
        if not name or len(rest) < 4:
            return _CONNECT_S
        return 1.5 * int.from_bytes(rest[2:4]) or float("inf")


class _Broker(Broker):
    def __init__(self, password: str) -> None:
        listener = {"type": "external", "bind": "unused"}
        guard = {f"{__name__}.Guard": {"password": password}}
        super().__init__({"listeners": {"default": listener}, "plugins": guard})
        self._password, self._clients = password, 0

    async def serve(self, stream: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """amqtt would queue messages without limit for a subscriber that has stopped reading."""
        reader, transport = _Reader(stream, writer.transport), writer.transport

        async def drop_if_stalled() -> None:
            while transport.get_write_buffer_size() < _MOST_UNSENT_BYTES and not reader.is_overdue:
                await asyncio.sleep(0.25)
            transport.abort()

        watcher = asyncio.create_task(drop_if_stalled())
        self._clients += 1
        try:
            if self._clients <= rules.MOST_CLIENTS:
                await self.external_connected(reader, StreamWriterAdapter(writer), "default")
        finally:
            self._clients -= 1
            watcher.cancel()
            transport.close()

    async def retain_message(
        self,
        source_session: Session | None,
        topic_name: str | None,
        data: Any,
        qos: int | None = None,
    ) -> None:
        """What is retained goes to every new subscriber, past the guard."""
        if _is_trusted(source_session, self._password):
            await super().retain_message(source_session, topic_name, data, qos)

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        """amqtt sends each new client what the others subscribed to. It has no hook for this."""
        if any(other is session for other, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)


@contextmanager
def serving(address: str, port: int, password: str) -> Iterator[Callable[[], None]]:
    """Raises OSError if the port is taken. amqtt's own listener would share it on Windows."""

    async def start() -> tuple[_Broker, asyncio.Server]:
        broker = _Broker(password)
        server = await asyncio.start_server(broker.serve, address, port, start_serving=False)
        await broker.start()
        await server.start_serving()
        return broker, server

    async def serve_until_dismissed() -> None:
        await asyncio.to_thread(sys.stdin.read)
        await asyncio.sleep(rules.LINGER_S)
        server.close()
        await broker.shutdown()

    logging.disable()
    with asyncio.Runner() as runner:
        broker, server = runner.run(start())
        yield lambda: runner.run(serve_until_dismissed())
