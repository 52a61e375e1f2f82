"""The embedded broker's own process. It prints its port, and ends when its input does."""

import asyncio
import logging
import os
import secrets
import sys
from typing import Any, cast

from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.errors import BrokerError
from amqtt.plugins.base import BaseAuthPlugin, BaseTopicPlugin
from amqtt.session import Session

from looprig.system.network import free_port

_PASSWORD = os.environ.get("LOOPRIG_BROKER_PASSWORD")
_LARGEST_PACKET = 65_536
_MOST_CLIENTS = 512
_MOST_UNSENT_BYTES = 32_768  # beyond what the system's own buffers hold


class _Broker(Broker):
    """amqtt would queue messages without limit for a subscriber that has stopped reading."""

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        async def drop_if_stalled() -> None:
            while writer.transport.get_write_buffer_size() < _MOST_UNSENT_BYTES:
                await asyncio.sleep(0.25)
            writer.transport.abort()

        watcher = asyncio.create_task(drop_if_stalled())
        try:
            await super().stream_connected(cast(Any, _Reader(reader)), writer, listener_name)
        finally:
            watcher.cancel()

    async def retain_message(
        self,
        source_session: Session | None,
        topic_name: str | None,
        data: Any,
        qos: int | None = None,
    ) -> None:
        """What is retained goes to every new subscriber, past the guard."""
        if _is_trusted(source_session):
            await super().retain_message(source_session, topic_name, data, qos)


class _Reader:
    """Ends a connection that sends a packet too large to be an input or a state."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader

    async def readexactly(self, size: int) -> bytes:
        if size > _LARGEST_PACKET:
            raise asyncio.IncompleteReadError(b"", size)
        return await self._reader.readexactly(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reader, name)


def _is_trusted(session: Session | None) -> bool:
    """Without a password the broker is closed to the network, and trusts everyone."""
    given = (session and session.password) or ""
    return not _PASSWORD or secrets.compare_digest(given.encode(), _PASSWORD.encode())


class Guard(BaseAuthPlugin, BaseTopicPlugin):
    """Others may hear only the public topics, and send only inputs."""

    async def authenticate(self, *, session: Session) -> bool:
        return _is_trusted(session) or not session.will_flag  # a will could go to any topic

    async def topic_filtering(
        self,
        *,
        session: Session | None = None,
        topic: str | None = None,
        action: Action | None = None,
    ) -> bool:
        endings = ("/input",) if action == Action.PUBLISH else ("/status", "/state")
        return _is_trusted(session) or action == Action.SUBSCRIBE or (topic or "").endswith(endings)


async def _listen(address: str, port: int) -> Broker:
    listener = {"type": "tcp", "bind": f"{address}:{port}", "max_connections": _MOST_CLIENTS}
    broker = _Broker({"listeners": {"default": listener}, "plugins": {"__main__.Guard": {}}})
    await broker.start()
    return broker


async def _serve(port: int, address: str = "127.0.0.1") -> None:
    try:
        broker = await _listen(address, port)
    except BrokerError:
        port = free_port(address)
        broker = await _listen(address, port)
    print(port, flush=True)
    await asyncio.to_thread(sys.stdin.read)
    await asyncio.sleep(0.1)  # the session's last messages are still on their way to subscribers
    await broker.shutdown()


if __name__ == "__main__":
    logging.disable()
    asyncio.run(_serve(int(sys.argv[1]), *sys.argv[2:]))
