"""The labs on other computers, through a shared broker. protocol/MQTT.md has the topics.

A command is signed with the lab's token, which itself never travels. It names a challenge from one
of its computer's last few postings, so one that was overheard cannot be used again.
"""

import asyncio
import hashlib
import hmac
import os
import secrets
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import aiomqtt
from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from looprig.errors import InputError
from looprig.lab.messages import Computer, RigCard, RigRequest
from looprig.live.mqtt.broker import Address, connect

TOKEN_VARIABLE = "LOOPRIG_LAB_TOKEN"
_PREFIX = "looprig-lab"
_INTERVAL_S, _SILENT_S, _PATIENCE_S = 1, 5, 5
_CHALLENGES, _MOST_COMPUTERS, _LARGEST_BYTES = 10, 64, 262_144
_SHORTEST_TOKEN = 16


class _Posting(Struct, frozen=True):
    rigs: list[RigCard]
    challenge: str
    process: str


class _Command(Struct, frozen=True):
    request: RigRequest
    challenge: str
    ticket: str
    signature: str = ""


class _Answer(Struct, frozen=True):
    ticket: str
    refusal: str


class Neighbours:
    """`cards` gives this computer's rigs, and `obey` carries out a request or raises InputError."""

    def __init__(
        self,
        address: Address,
        name: str,
        cards: Callable[[], list[RigCard]],
        obey: Callable[[RigRequest], None],
    ) -> None:
        self._token = os.environ.get(TOKEN_VARIABLE, "")
        if 0 < len(self._token) < _SHORTEST_TOKEN:
            raise InputError(f"{TOKEN_VARIABLE} could be guessed; give it 16 characters or more")
        self._address, self._name, self._cards, self._obey = address, name, cards, obey
        self._client: aiomqtt.Client | None = None
        self._process = secrets.token_hex(8)
        self._postings: dict[str, tuple[_Posting, float]] = {}  # and when each came
        self._tickets = OrderedDict[str, set[str]]()  # those that were used with each challenge
        self._awaited: dict[str, asyncio.Future[str]] = {}

    @property
    def trouble(self) -> str:
        """What keeps other computers from seeing these rigs, if anything does."""
        if self._client is None:
            return (
                f"The broker at {self._address} does not answer, so others cannot see these rigs."
            )
        _, heard_s = self._postings.get(self._name, (None, -_SILENT_S))
        if time.monotonic() - heard_s < _SILENT_S:
            return 'Another computer has this name. Give each its own, with computer = "...".'
        return ""

    def computers(self) -> list[Computer]:
        """The other computers that have been heard of, with their rigs."""
        computers: list[Computer] = []
        for name, (posting, heard_s) in sorted(self._postings.items()):
            silent_s = time.monotonic() - heard_s
            rigs, trouble = [replace(card, console_url="") for card in posting.rigs], ""
            if silent_s > _SILENT_S:
                trouble = f"Nothing has come from it for {silent_s:.0f} s. Its rigs may still run."
                rigs = [replace(card, commands=[]) for card in rigs]
            if name != self._name and rigs:
                computers.append(Computer(name, rigs, trouble))
        return computers

    async def ask(self, request: RigRequest) -> None:
        """Raises InputError unless that computer says that it has been done."""
        if not self._token:
            raise InputError(f"to command another computer, set {TOKEN_VARIABLE} alike on both")
        if not (self._client and request.computer in self._postings):
            raise InputError(f"{request.computer} cannot be reached")
        challenge, ticket = self._postings[request.computer][0].challenge, secrets.token_hex(8)
        command = _Command(request, challenge, ticket)
        answer = self._awaited[ticket] = asyncio.get_running_loop().create_future()
        try:
            signed = json.encode(replace(command, signature=self._signature(command)))
            await self._client.publish(f"{_PREFIX}/{request.computer}/command", signed, 1)
            refusal = await asyncio.wait_for(answer, _PATIENCE_S)
        except (aiomqtt.MqttError, TimeoutError):
            refusal = f"{request.computer} has not answered, so that may not have been done"
        finally:
            del self._awaited[ticket]
        if refusal:
            raise InputError(refusal)

    async def maintain(self) -> NoReturn:
        """Stays connected to the shared broker, and tries again when it is lost."""
        while True:
            with suppress(aiomqtt.MqttError):
                async with connect(self._address) as client:
                    await self._serve(client)
            await asyncio.sleep(_INTERVAL_S)

    async def _serve(self, client: aiomqtt.Client) -> None:
        await client.subscribe(f"{_PREFIX}/+/+", 1)
        self._client, posting = client, asyncio.create_task(self._keep_posting(client))
        try:
            async for message in client.messages:
                payload = bytes(message.payload or b"")
                if not message.retain and len(payload) <= _LARGEST_BYTES:
                    _, computer, kind = str(message.topic).split("/")
                    with suppress(DecodeError, UnicodeError):
                        await self._take(client, computer, kind, payload)
        finally:
            self._client = None
            posting.cancel()

    async def _keep_posting(self, client: aiomqtt.Client) -> None:
        with suppress(aiomqtt.MqttError):
            while True:
                self._tickets[challenge := secrets.token_hex(8)] = set()
                if len(self._tickets) > _CHALLENGES:
                    self._tickets.popitem(last=False)
                cards = [replace(card, console_url="") for card in self._cards()]
                posting = json.encode(_Posting(cards, challenge, self._process))
                await client.publish(f"{_PREFIX}/{self._name}/rigs", posting)
                await asyncio.sleep(_INTERVAL_S)

    async def _take(self, client: aiomqtt.Client, computer: str, kind: str, payload: bytes) -> None:
        if kind == "rigs":
            posting = json.decode(payload, type=_Posting)
            has_room = computer in self._postings or len(self._postings) < _MOST_COMPUTERS
            if has_room and posting.process != self._process:
                self._postings[computer] = posting, time.monotonic()
        elif kind == "answer":
            answer = json.decode(payload, type=_Answer)
            if (awaited := self._awaited.get(answer.ticket)) and not awaited.done():
                awaited.set_result(answer.refusal)
        elif kind == "command" and computer == self._name:
            command = json.decode(payload, type=_Command)
            answer = _Answer(command.ticket, self._refusal_of(command))
            await client.publish(f"{_PREFIX}/{self._name}/answer", json.encode(answer), 1)

    def _refusal_of(self, command: _Command) -> str:
        """Carries it out, if there is none."""
        if not self._token:
            return (
                f"{self._name} takes no commands from other computers; set {TOKEN_VARIABLE} there"
            )
        if not hmac.compare_digest(command.signature.encode(), self._signature(command).encode()):
            return f"{self._name} has another {TOKEN_VARIABLE}"
        used = self._tickets.get(command.challenge)
        if used is None or command.ticket in used or command.request.computer != self._name:
            return "that command came too late, or twice; give it again"
        used.add(command.ticket)
        try:
            self._obey(command.request)
        except InputError as error:
            return str(error)
        return ""

    def _signature(self, command: _Command) -> str:
        unsigned = json.encode(replace(command, signature=""))
        return hmac.new(os.fsencode(self._token), unsigned, hashlib.sha256).hexdigest()
