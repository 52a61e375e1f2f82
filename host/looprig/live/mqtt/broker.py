"""Where a session's MQTT broker is: an outside one, or the embedded one in its own process."""

import asyncio
import logging
import os
import secrets
import socket
import ssl
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn, Protocol, Self
from urllib.parse import unquote, urlsplit

import aiomqtt

from looprig.errors import InputError
from looprig.live.mqtt.embedded.rules import HOST_USER
from looprig.system.children import Child, dismiss, read_line, spawn_module

MQTT_PORT, MQTTS_PORT = 1883, 8883
PASSWORD_VARIABLE = "LOOPRIG_MQTT_PASSWORD"
TIMEOUT_S, KEEP_ALIVE_S = 3, 5
_SOCKET_OPTIONS = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
_log = logging.getLogger(__name__)
_client_log = logging.getLogger("mqtt")
_client_log.addHandler(logging.NullHandler())  # we say in our own words what went wrong


@dataclass(frozen=True)
class Address:
    """Printing it shows no secret."""

    host: str
    port: int
    user: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None

    @classmethod
    def parse(cls, url: str, authority: Path | None = None) -> Self:
        """`authority` is the certificate that vouches for the broker, if the system's do not."""
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("mqtt", "mqtts") or not parts.hostname or parts.path.strip("/"):
                raise ValueError
            is_secure = parts.scheme == "mqtts"
            port = parts.port or (MQTTS_PORT if is_secure else MQTT_PORT)
        except ValueError:
            raise InputError(
                "--broker: write mqtt://HOST:PORT, or mqtts://USER@HOST:PORT"
            ) from None
        if authority and not is_secure:
            raise InputError("--broker-ca is for TLS; begin the broker's address with mqtts://")
        try:
            tls = ssl.create_default_context(cafile=authority) if is_secure else None
        except OSError:
            raise InputError(f"--broker-ca {authority}: is no readable PEM certificate") from None
        user = parts.username and unquote(parts.username)
        password = unquote(parts.password) if parts.password else os.environ.get(PASSWORD_VARIABLE)
        return cls(parts.hostname, port, user, password if user else None, tls)

    @property
    def is_local(self) -> bool:
        """Whether the broker is on this computer."""
        return self.host in ("127.0.0.1", "::1", "localhost")

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def connect(address: Address, **options: Any) -> aiomqtt.Client:
    """A client for the broker, which connects when it is entered."""
    return aiomqtt.Client(
        address.host,
        address.port,
        username=address.user,
        password=address.password,
        tls_context=address.tls,
        keepalive=KEEP_ALIVE_S,
        timeout=TIMEOUT_S,
        socket_options=_SOCKET_OPTIONS,
        logger=_client_log,
        **options,
    )


async def check_outside(address: Address, rig: str | None) -> None:
    """Refuses what trying again would not cure. A broker that is only away is no such thing."""
    try:
        async with connect(address) as client:
            if rig is None:
                return
            await client.subscribe(f"looprig/{rig}/status")
            status = await asyncio.wait_for(anext(client.messages), 0.2)
    except aiomqtt.MqttCodeError as error:
        cure = f"give a user in its address, and the password in {PASSWORD_VARIABLE}"
        raise InputError(f"the broker at {address} refuses us ({error}); {cure}") from None
    except aiomqtt.MqttError as error:
        if "SSL" in str(error):
            cure = "name its certificate authority with --broker-ca"
            raise InputError(
                f"the broker at {address} cannot be trusted ({error}); {cure}"
            ) from None
    except TimeoutError:
        pass
    else:
        if any(word in str(status.payload) for word in ('"waiting"', '"running"', '"paused"')):
            raise InputError(
                f"another session on {address} is called {rig!r}; give this one its own with "
                'rig = "...", or wait ten seconds if that one has just crashed'
            )


class Broker(Protocol):
    """If it `is_open`, other computers can reach it."""

    address: Address
    is_open: bool

    def running_address(self) -> Address:
        """Raises OSError while it is known to be down."""
        ...


class OutsideBroker:
    """One that the lab runs. If the pages are open to a network, it is taken to be so too."""

    def __init__(self, address: Address, is_site_open: bool) -> None:
        self.address, self.is_open = address, is_site_open or not address.is_local

    def running_address(self) -> Address:
        """Where to connect."""
        return self.address


class EmbeddedBroker:
    """On MQTT's own port if that is free. Open to a network, it guards the private topics.

    Once it has started, its `name` says whether it is Mosquitto or the Python broker.
    """

    def __init__(self, listen: str | None = None) -> None:
        self.is_open, self.name = listen is not None, ""
        self._listen = listen or "127.0.0.1"
        self.address = Address(self._listen.replace("0.0.0.0", "127.0.0.1"), MQTT_PORT)
        if listen:
            self.address = replace(self.address, user=HOST_USER, password=secrets.token_hex(16))
        self._child: Child | None = None
        self._is_listening = False

    def running_address(self) -> Address:
        """While it is down, another session's broker may have taken its port."""
        if not (self._is_listening and self._child and self._child.poll() is None):
            raise ConnectionError("it is starting again")
        return self.address

    async def start(self) -> None:
        """Starts the broker's process, and waits until it listens."""
        self._is_listening = False
        secret = {"LOOPRIG_BROKER_PASSWORD": self.address.password or ""}
        where = str(self.address.port), self._listen
        self._child = spawn_module("looprig.live.mqtt.embedded.process", *where, environment=secret)
        if line := await asyncio.to_thread(read_line, self._child):
            port, self.name = line.split(maxsplit=1)
            self.address = replace(self.address, port=int(port))
            self._is_listening = True

    async def maintain(self) -> NoReturn:
        """Starts the broker again whenever its process ends."""
        while True:
            await asyncio.sleep(0.5)
            if self._child and self._child.poll() is not None:
                await self.close()
                await self.start()
                _log.warning("The embedded broker ended, and now runs again at %s", self.address)

    async def close(self) -> None:
        """Ends the broker's process."""
        if self._child:
            await asyncio.to_thread(dismiss, self._child, 2)
