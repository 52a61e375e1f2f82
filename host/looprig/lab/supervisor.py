"""Serves the lab's page, and carries out its commands on this computer or another."""

import asyncio
import logging
import threading
import webbrowser
from contextlib import AsyncExitStack, suppress
from typing import NoReturn

from msgspec import DecodeError, json

from looprig.errors import InputError, choices
from looprig.experiment.archive import Archive
from looprig.lab.file import Lab
from looprig.lab.messages import BUSY, Computer, Overview, RigCard, RigRequest
from looprig.lab.neighbours import Neighbours
from looprig.lab.rig import Rig
from looprig.live.component import Job
from looprig.live.mqtt.broker import Address, EmbeddedBroker, check_outside
from looprig.live.web.console_messages import Reply
from looprig.live.web.server import Link, Server
from looprig.live.web.site import Hosting, listen
from looprig.media.store import MediaStore
from looprig.system.loops import new_loop
from looprig.system.signals import on_interrupt
from looprig.tables.labels import likeness

_INTERVAL_S, _RECOUNT_S = 0.5, 2
_log = logging.getLogger(__name__)


def supervise(lab: Lab, hosting: Hosting, is_headless: bool) -> None:
    """Blocks until Ctrl-C, which also stops this computer's rigs."""
    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(_Supervisor(lab).run(hosting, is_headless))


class _Supervisor:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._name = lab, lab.file.computer
        self._own_broker, self._neighbours = EmbeddedBroker(), None
        self._rigs = {name: Rig(lab, name, self._broker_url) for name in lab.file.rigs}
        self._cards: list[RigCard] = []
        self._is_closing = False
        self._look()

    async def run(self, hosting: Hosting, is_headless: bool) -> None:
        interrupted = asyncio.Event()
        async with AsyncExitStack() as stack:
            stack.enter_context(on_interrupt(interrupted.set))
            site = stack.enter_context(listen(hosting))
            server = Server(site, MediaStore(None, Archive(None)), {})
            url = server.door("lab", self._serve)
            jobs = [await self._open_broker(stack), self._keep_looking(), self._keep_counting()]
            for job in jobs:
                stack.callback(asyncio.create_task(job).cancel)
            await server.start()
            stack.push_async_callback(server.close, 0)
            _log.info("Lab:     %s", url)
            if not is_headless:
                threading.Thread(target=webbrowser.open_new, args=(url,), daemon=True).start()
            await interrupted.wait()
            interrupted.clear()
            await self._stop_all(interrupted)

    async def _open_broker(self, stack: AsyncExitStack) -> Job:
        """Gives the job that keeps it up."""
        file = self._lab.file
        if file.broker is None:
            stack.push_async_callback(self._own_broker.close)
            await self._own_broker.start()
            _log.info("MQTT:    %s, topics looprig/RIG/#", self._own_broker.address)
            return self._own_broker.maintain()
        authority = self._lab.folder / file.broker_ca if file.broker_ca else None
        try:
            address = Address.parse(file.broker, authority)
        except InputError as error:
            raise InputError(f"{self._lab.path}: {str(error).removeprefix('--')}") from None
        await check_outside(address, rig=None)
        self._neighbours = Neighbours(address, self._name, lambda: self._cards, self._obey)
        return self._neighbours.maintain()

    def _broker_url(self) -> str:
        return self._lab.file.broker or str(self._own_broker.address)

    async def _stop_all(self, interrupted: asyncio.Event) -> None:
        self._is_closing = True
        for card in (rig for rig in self._look() if rig.state in BUSY):
            _log.info("Stopping %s. Another Ctrl-C leaves without waiting.", card.name)
            with suppress(InputError):  # it has just ended
                self._rigs[card.name].obey("stop", "")
        while any(card.state in BUSY for card in self._cards) and not interrupted.is_set():
            await asyncio.sleep(0.1)

    async def _keep_looking(self) -> NoReturn:
        while True:
            await asyncio.sleep(_INTERVAL_S)
            self._look()

    async def _keep_counting(self) -> NoReturn:
        """On a thread, since a rig that hangs may hold the ledger. A session counts for itself."""
        while True:
            for card in [card for card in self._cards if card.state not in BUSY]:
                await asyncio.to_thread(self._rigs[card.name].recount)
            await asyncio.sleep(_RECOUNT_S)

    def _look(self) -> list[RigCard]:
        before = {card.name: card.state for card in self._cards}
        self._cards = [rig.card() for rig in self._rigs.values()]
        for card in self._cards:
            is_news = before.get(card.name, card.state) != card.state
            if is_news and card.state in ("ended", "failed", "silent"):
                level = logging.INFO if card.state == "ended" else logging.WARNING
                _log.log(level, "%s: %s", card.name, card.headline)
        return self._cards

    def _computers(self) -> list[Computer]:
        if self._neighbours is None:
            return [Computer(self._name, self._cards)]
        own = Computer(self._name, self._cards, self._neighbours.trouble)
        return [own, *self._neighbours.computers()]

    async def _serve(self, link: Link) -> None:
        showing = asyncio.create_task(self._show(link))
        try:
            async for text in link.texts():
                await link.send(await self._answer(text))
        finally:
            showing.cancel()

    async def _show(self, link: Link) -> NoReturn:
        while True:
            await link.send(Overview(self._lab.path.stem, self._computers()))
            await asyncio.sleep(_INTERVAL_S)

    async def _answer(self, text: str) -> Reply:
        try:
            request = json.decode(text, type=RigRequest)
        except DecodeError as error:
            return Reply(0, f"That is no command: {error}")
        try:
            if request.computer != self._name and self._neighbours:
                await self._neighbours.ask(request)
            else:
                self._obey(request)
        except InputError as error:
            return Reply(request.id, f"{error}.")
        return Reply(request.id)

    def _obey(self, request: RigRequest) -> None:
        if request.computer != self._name or (rig := self._rigs.get(request.rig)) is None:
            raise InputError(f"there is no rig {request.rig!r}; {choices(request.rig, self._rigs)}")
        subject = rig.subject_for(request.command, request.subject)
        if request.command != "stop":
            self._check_start(rig, subject)
        rig.obey(request.command, subject)
        self._look()

    def _check_start(self, rig: Rig, subject: str) -> None:
        if self._is_closing:
            raise InputError("the lab is closing")
        for computer in self._computers():
            for card in computer.rigs:
                is_this = (computer.name, card.name) == (self._name, rig.name)
                is_theirs = subject and likeness(card.subject) == likeness(subject)
                is_known = computer.name == self._name or not computer.trouble
                if is_theirs and is_known and card.state in BUSY and not is_this:
                    raise InputError(
                        f"{card.subject} is in {card.name} on {computer.name} just now"
                    )
