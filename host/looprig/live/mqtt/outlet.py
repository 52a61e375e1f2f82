"""A connection to a broker that publishes at once, with paho's client on asyncio's loop.

aiomqtt would write three turns of the loop after it is asked to.
"""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from looprig.live.mqtt.broker import KEEP_ALIVE_S, TIMEOUT_S, Address
from looprig.system.clock import give_way

_PUBLISH = 0x30  # at QoS 0, not retained
_LONGEST_DIRECT = 1400  # bytes


class Outlet:
    """`on_loss` is called once, when the connection ends."""

    def __init__(self, client: Client, on_loss: Callable[[], None]) -> None:
        self._client, self._on_loss = client, on_loss
        self._loop, self._changed = asyncio.get_running_loop(), asyncio.Event()
        connection: Any = client.socket()
        # Without this, states would leave in bursts.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._plain_socket = connection if type(connection) is socket.socket else None
        self._descriptor: int | None = connection.fileno()
        client.on_socket_close = lambda *_: self.abandon()
        self._loop.add_reader(connection.fileno(), self._do, client.loop_read)
        self._keep_alive()

    @property
    def is_lost(self) -> bool:
        """Whether the connection has broken."""
        return self._descriptor is None

    def publish(self, topic: str, payload: bytes) -> bool:
        """At QoS 0. Tells whether the socket took it all. The rest follows by itself."""
        if not (self.is_lost or self._write_directly(topic, payload)):
            self._client.publish(topic, payload)
        give_way()
        return self._is_drained()

    async def send(self, topic: str, payload: bytes, is_status: bool = False) -> None:
        """Waits until it has left. A status is retained, and waits for the broker's word."""
        message: MQTTMessageInfo = self._client.publish(topic, payload, int(is_status), is_status)
        await asyncio.sleep(0)  # a long queue of them must not hold up the loop
        await self.until(lambda: self._is_drained() and not message.rc and message.is_published())

    async def drained(self) -> None:
        """Waits until the socket has taken all that was published."""
        await self.until(self._is_drained)

    async def until(self, is_done: Callable[[], bool]) -> None:
        """Raises OSError if the connection is lost first."""
        while not is_done():
            if self.is_lost:
                raise ConnectionError("it closed the connection")
            self._changed.clear()
            await self._changed.wait()

    def abandon(self) -> None:
        """Stops watching the socket."""
        if self._descriptor is not None:
            self._loop.remove_reader(self._descriptor)
            self._loop.remove_writer(self._descriptor)
            self._descriptor = self._plain_socket = None
            self._timer.cancel()
            self._changed.set()
            self._on_loss()

    def _write_directly(self, topic: str, payload: bytes) -> bool:
        """Tells whether it has dealt with the message. paho takes 30 µs to make such a packet.

        Only a broker that has left megabytes unread cuts a short one in two, and it is given up.
        """
        name = topic.encode()
        size = 2 + len(name) + len(payload)
        if size > _LONGEST_DIRECT or not self._plain_socket or self._client.want_write():
            return False
        length = (size,) if size < 128 else (size % 128 + 128, size // 128)
        packet = bytes((_PUBLISH, *length, *divmod(len(name), 256))) + name + payload
        try:
            if self._plain_socket.send(packet) < len(packet):
                self.abandon()
        except OSError:
            return False
        return True

    def _is_drained(self) -> bool:
        if self._descriptor is not None and self._client.want_write():
            self._loop.add_writer(self._descriptor, self._do, self._client.loop_write)
            return False
        return self._descriptor is not None

    def _do(self, work: Callable[[], object]) -> None:
        work()
        if self._is_drained() and self._descriptor is not None:
            self._loop.remove_writer(self._descriptor)
        self._changed.set()

    def _keep_alive(self) -> None:
        self._timer = self._loop.call_later(1, self._keep_alive)
        self._do(self._client.loop_misc)


@asynccontextmanager
async def open_outlet(
    address: Address, will: tuple[str, bytes], on_loss: Callable[[], None]
) -> AsyncIterator[Outlet]:
    """`will` is the status that the broker publishes if we vanish. Raises OSError."""
    client = Client(CallbackAPIVersion.VERSION2, secrets.token_hex(11), reconnect_on_failure=False)
    client.connect_timeout = TIMEOUT_S
    client.will_set(*will, qos=1, retain=True)
    if address.user:
        client.username_pw_set(address.user, address.password)
    if address.tls:
        client.tls_set_context(address.tls)
    await asyncio.to_thread(client.connect, address.host, address.port, KEEP_ALIVE_S)
    outlet = Outlet(client, on_loss)
    try:
        await asyncio.wait_for(outlet.until(client.is_connected), TIMEOUT_S)
        yield outlet
        client.disconnect()
    finally:
        outlet.abandon()
        if connection := client.socket():
            connection.close()
