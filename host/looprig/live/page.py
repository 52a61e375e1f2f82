"""One open page of a participant: what it is sent, and what it reports."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import NoReturn

from aiohttp import WSCloseCode
from msgspec import DecodeError, structs

from looprig.alarm import now_ns
from looprig.engine.inputs import Edge, Frame, Samples, Stamp
from looprig.engine.plain import to_json
from looprig.live.hub import Hub
from looprig.live.reports import Button, Display, Echo, Moves, Report, Shown, read_report
from looprig.live.web import Socket, texts
from looprig.record.format.entries import Attached, Probe
from looprig.wire.clock import Precision
from looprig.wire.prober import Prober

CLOCK = "page"
_PRECISION = Precision(resolution_us=1000)  # browsers coarsen their clocks, some to a millisecond
_LOOK_S, _SILENT_LOOKS = 0.25, 4  # counted, not timed, so that a stalled host blames no page
_SCENE_INTERVAL_S = 0.004  # no display shows more
_MOST_UNSHOWN_SCENES = 32

Control = tuple[int, str, str]
"""A seat, its control, and the source."""
OnPresence = Callable[[int, bool], None]
"""Gets the time until which all was as before, and whether the page has said goodbye."""


@dataclass(frozen=True)
class Role:
    """What a kind of page may do. It knows its buttons by code, and its sticks by device.

    `devices` gives the source of each device. A "phone" shows no scenes, and a "copy" only those.
    """

    name: str
    buttons: Mapping[str, Control] = field(default_factory=dict)
    sticks: Mapping[str, Control] = field(default_factory=dict)
    devices: Mapping[str, str] = field(default_factory=dict)


class Page:
    def __init__(
        self, socket: Socket, role: Role, epoch: int, hub: Hub, on_presence: OnPresence
    ) -> None:
        self.socket, self.role = socket, role
        self.is_visible = False
        self.sources: frozenset[str] = frozenset()
        self.display: Display | None = None
        self.prober = Prober(_PRECISION)
        self.is_stale = asyncio.Event()
        self.flashes = 0
        self._echoed_ns = now_ns()
        self._epoch, self._hub, self._on_presence = epoch, hub, on_presence
        self._unshown: dict[int, tuple[int, int]] = {}  # the state's number, and when it was drawn

    async def serve(self, setup: dict[str, object]) -> None:
        self._hub.note(Attached(now_ns(), CLOCK, self._epoch, _PRECISION, {}))
        self.is_stale.set()
        await self.send(
            type="setup", buttons=[*self.role.buttons], sticks=[*self.role.sticks], **setup
        )
        drawing = [] if self.role.name == "phone" else [self._hub.guard(self._draw)]
        jobs = self._probe(), self._watch(), *drawing
        workers = [asyncio.create_task(job) for job in jobs]
        try:
            async for text in texts(self.socket):
                self._take(read_report(text), now_ns())
        except (DecodeError, RecursionError):
            await self.socket.close(code=WSCloseCode.UNSUPPORTED_DATA)
        finally:
            for worker in workers:
                worker.cancel()
            if said_goodbye := self.socket.close_code == WSCloseCode.GOING_AWAY:
                self._echoed_ns = now_ns()  # all that it heard has come
            self._set_presence(False, frozenset(), said_goodbye)
            await asyncio.gather(*workers, return_exceptions=True)

    def dismiss(self, code: int) -> None:
        """It counts no more from now on, however long its closing takes."""
        self.role = Role(self.role.name)
        self._closing = asyncio.create_task(self.socket.close(code=code))

    async def send(self, **message: object) -> None:
        await self.socket.send_str(to_json(message).decode())

    async def _draw(self) -> None:
        """Sends only the newest scene, and none to a page that has stopped showing them."""
        sent = None
        for number in count():
            await self.is_stale.wait()
            self.is_stale.clear()
            if len(self._unshown) >= _MOST_UNSHOWN_SCENES:
                continue
            seq, scene = self._hub.scene()
            shown = {"scene": scene, "flashes": self.flashes, "status": self._hub.engine.status}
            if shown != sent:
                sent = shown
                self._unshown[number] = seq, now_ns()
                await self.send(type="scene", number=number, **shown)
                await asyncio.sleep(_SCENE_INTERVAL_S)

    async def _probe(self) -> NoReturn:
        while True:
            await self.send(type="probe", probe=self.prober.send(now_ns()))
            while (wait_ns := self.prober.due_ns - now_ns()) > 0:
                await asyncio.sleep(wait_ns / 1e9 if self.prober.is_ready else 0.002)

    async def _watch(self) -> NoReturn:
        while True:
            echoed_ns = self._echoed_ns
            for _ in range(_SILENT_LOOKS):
                await asyncio.sleep(_LOOK_S)
            if self._echoed_ns == echoed_ns:
                self._set_presence(False, frozenset())

    def _take(self, report: Report, time_ns: int) -> None:
        match report:
            case Display() if report != self.display:
                self.display, facts = report, {**structs.asdict(report), "role": self.role.name}
                self._hub.note(Attached(time_ns, CLOCK, self._epoch, _PRECISION, facts))
            case Echo():
                self._take_echo(report, time_ns)
            case Button() if self.prober.clock.is_known and report.code in self.role.buttons:
                seat, control, source = self.role.buttons[report.code]
                when = self._when(report.at_us, time_ns)
                self._hub.apply(Edge(seat, control, int(report.down), source, *when))
            case Moves() if self.prober.clock.is_known and report.device in self.role.sticks:
                seat, control, source = self.role.sticks[report.device]
                times_us, x, y = zip(*sorted(report.moves), strict=True)
                offsets_us = tuple(us - times_us[0] for us in times_us)
                when = self._when(times_us[0], time_ns)
                self._hub.apply(Samples(seat, control, offsets_us, x, y, source, *when))
            case Shown():
                # Onsets are those of the main screen, which the photodiode watches too.
                is_timed = self.prober.clock.is_known and self.role.name == "screen"
                if is_timed and report.number in self._unshown:
                    self._hub.apply(
                        Frame(*self._unshown[report.number], *self._when(report.at_us, time_ns))
                    )
                self._unshown = {n: it for n, it in self._unshown.items() if n > report.number}
                self.is_stale.set()
            case _:
                pass

    def _take_echo(self, echo: Echo, time_ns: int) -> None:
        if exchange := self.prober.echo(echo.probe, echo.received_us, echo.replied_us, time_ns):
            self._hub.note(Probe(CLOCK, self._epoch, exchange))
        is_visible, devices = self.prober.is_ready and echo.visible, self.role.devices
        self._set_presence(
            is_visible,
            frozenset(devices[it] for it in echo.devices if is_visible and it in devices),
        )
        self._echoed_ns = time_ns

    def _when(self, at_us: int, arrived_ns: int) -> tuple[int, int, Stamp]:
        mapped_ns, error_ns = self.prober.clock.to_host(at_us)
        return min(mapped_ns, arrived_ns), error_ns, Stamp(CLOCK, self._epoch, at_us)

    def _set_presence(
        self, is_visible: bool, sources: frozenset[str], goodbye: bool = False
    ) -> None:
        if (is_visible, sources) != (self.is_visible, self.sources):
            self.is_visible, self.sources = is_visible, sources
            self._on_presence(self._echoed_ns, goodbye)
