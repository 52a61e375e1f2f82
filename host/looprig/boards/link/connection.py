"""Keeps a link to one board alive on asyncio, looking for the board again when it is lost."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from looprig.boards.link.discovery import ports_of, remember
from looprig.boards.link.transport import (
    ANSWER_S,
    BAUD_RATES,
    NATIVE_TRANSPORT,
    RESTART_S,
    OpenPort,
    Transport,
    open_port,
    try_next_baud,
)
from looprig.errors import InputError
from looprig.system.clock import Alarm, now_ns
from looprig.wire.codec import ProtocolError
from looprig.wire.link import Link, Phase, WrongBoardError
from looprig.wire.news import News

_SEARCH_PAUSE_S = 0.2
_LAST_WORDS_NS = 6_000_000_000  # longer than the longest pulse
_PATIENCE_S = 3  # with a board that has gone silent, twice over, before other ports are tried


class Connection:
    """`ports` are where to look, best guess first. A board is found by its id elsewhere too."""

    def __init__(
        self,
        ports: Sequence[str],
        board_id: str | None,
        stick_hz: int,
        on_news: Callable[[News], None],
        transport: type[Transport] = NATIVE_TRANSPORT,
    ) -> None:
        self.link = Link(secrets.randbits(29) + 1, stick_hz, board_id)
        self.received_ns = 0
        self.port: str | None = None
        self.on_trouble: Callable[[str], None] = lambda trouble: None
        self._troubles: set[str] = set()
        self._ports, self._baud = ports, BAUD_RATES[0]
        self._on_news = on_news
        self._transport_type = transport
        self._transport: Transport | None = None
        self._alarm = Alarm(self._poll)
        self._left = asyncio.Event()
        self._is_port_free = asyncio.Event()
        self._is_port_free.set()
        self._is_finished = False
        self._fault: ProtocolError | None = None

    async def maintain(self) -> None:
        """Runs until `finish`. Raises InputError if the board cannot be worked with."""
        while not self._is_finished:
            for name in await asyncio.to_thread(self._candidates):
                await self._visit(name)
                if self._fault:
                    raise InputError(f"the board on {name} cannot be used: {self._fault}")
            await asyncio.sleep(_SEARCH_PAUSE_S * (1 + secrets.randbelow(100) / 100))

    async def finish(self, end_ns: int) -> None:
        """Waits until the board has vouched for all that happened up to the end, and closes.

        Closing would cut a pulse short, so it waits for those too.
        """
        give_up_ns = now_ns() + _LAST_WORDS_NS
        link = self.link
        while link.phase is Phase.OPEN and now_ns() < give_up_ns:
            if link.complete_ns >= end_ns and not link.commands.is_busy(now_ns()):
                break
            await asyncio.sleep(0.01)
        self._is_finished = True
        goodbye, news = self.link.close(end_ns)
        if self._transport:
            self._transport.write(goodbye)
        self._leave()
        self._alarm.close()
        self._tell(news)
        await self._is_port_free.wait()

    def flush(self) -> None:
        """Writes what the link has to say."""
        if self._transport and (data := self.link.outgoing(now_ns())):
            self._transport.write(data)
        self._alarm.set(self.link.due_ns)

    def _candidates(self) -> list[str]:
        if self.link.board_id is None:
            return list(self._ports[:1])  # until it has answered, only its port says which it is
        return ports_of(self.link.board_id) or list(self._ports)

    async def _visit(self, name: str) -> None:
        """Stays for as long as the right board answers on this port."""
        try:
            port = await asyncio.to_thread(open_port, name, self._baud)
        except InputError as error:
            if name in self._ports[:1] and Path(name).exists():
                self._complain(str(error))
            return
        if self._is_finished:
            await asyncio.to_thread(port.close)
            return
        self.port = name
        self._left.clear()
        self._transport = transport = self._transport_type(port, self._receive, self._lose)
        self._is_port_free.clear()
        try:
            self.link.plug(now_ns())
            await self._find_baud(name, port)
            await self._stay(name)
        finally:
            transport.stop()
            await asyncio.to_thread(transport.close)
            self._is_port_free.set()

    async def _find_baud(self, name: str, port: OpenPort) -> None:
        """Greets at each rate in turn, beginning with the one that has worked before."""
        for _ in range(round(RESTART_S / ANSWER_S)):
            self.flush()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._left.wait(), ANSWER_S)
            if not self._transport:
                return
            if self.link.phase is not Phase.GREETING and self.link.description:
                await asyncio.to_thread(remember, name, self.link.description)
                return
            self._baud = try_next_baud(port, self._baud)
            self.link.plug(now_ns())
        self._give_up(name)

    async def _stay(self, name: str) -> None:
        was_silent = False
        while self._transport:
            try:
                await asyncio.wait_for(self._left.wait(), _PATIENCE_S)
            except TimeoutError:
                is_silent = self.link.phase is Phase.GREETING
                if is_silent and was_silent:
                    self._give_up(name)
                was_silent = is_silent

    def _give_up(self, name: str) -> None:
        self._complain(f"nothing answers on {name}; deploy the firmware there")
        self._lose()

    def _receive(self, data: bytes, time_ns: int) -> None:
        self.received_ns = time_ns
        try:
            news = self.link.receive(data, time_ns)
        except WrongBoardError as error:
            if self.port in self._ports[:1]:
                cure = "plug that one in, or name this one and use --resume"
                self._complain(f"{self.port} answers, but {error}; {cure}")
            self._lose()
        except ProtocolError as error:
            self._fault = error
            self._lose()
        else:
            for item in news:
                self._on_news(item)
            if not self.link.is_quiet(time_ns):
                self.flush()

    def _poll(self) -> None:
        self._tell(self.link.poll(now_ns()))
        self.flush()

    def _lose(self) -> None:
        self._leave()
        self._tell(self.link.unplug("its port has gone"))

    def _complain(self, trouble: str) -> None:
        if trouble not in self._troubles:
            self._troubles.add(trouble)
            self.on_trouble(trouble)

    def _leave(self) -> None:
        if self._transport:
            self._transport.stop()
        self._transport = None
        self._left.set()

    def _tell(self, news: list[News]) -> None:
        for item in news:
            self._on_news(item)
