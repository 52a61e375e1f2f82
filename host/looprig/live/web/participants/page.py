"""One participant's page: its clock, its inputs and its presence."""

import asyncio
from collections.abc import Callable
from typing import NoReturn

from aiohttp import WSCloseCode
from msgspec import DecodeError, structs

from looprig.engine.display.controls import accepted, is_value
from looprig.engine.display.scene import controls_in
from looprig.engine.inputs import Answered, Edge, Samples
from looprig.engine.stage import to_ns
from looprig.live.component import Foreseen, Inbox
from looprig.live.web import messages
from looprig.live.web.messages import (
    Button,
    Coming,
    Display,
    Echo,
    Moves,
    Played,
    Receipt,
    Report,
    Respond,
    Setup,
    Shown,
    Taken,
    Turned,
)
from looprig.live.web.participants.page_clock import CLOCK, PRECISION, PageClock
from looprig.live.web.participants.roles import PageKind, Role
from looprig.live.web.participants.showing import Showing
from looprig.live.web.server import Link
from looprig.media.store import MediaStore
from looprig.record.format.entries import Attached, Probe
from looprig.record.format.lags import Lags
from looprig.session.conductor import Conductor
from looprig.session.sources import Source
from looprig.system.clock import now_ns

_LOOK_S, _SILENT_LOOKS = 0.25, 4  # counted, not timed, so that a stalled host blames no page
_FARTHEST_NS = 200_000_000  # no frame is drawn so long before it is shown
_SCENE_INTERVAL_S = 0.004  # no display shows more

OnPresence = Callable[[int, bool], None]
"""Gets the time until which all was as before, and whether the page has said goodbye."""


class Page:
    """`sources` are those that it can hear now."""

    def __init__(
        self,
        link: Link,
        role: Role,
        epoch: int,
        conductor: Conductor,
        media: MediaStore,
        inbox: Inbox,
        on_presence: OnPresence,
        lags: Lags | None,
    ) -> None:
        self.link, self.role = link, role
        self.clock = PageClock(epoch)
        self.is_visible = self.is_awake = self.is_dismissed = False
        self.sources: frozenset[Source] = frozenset()
        self.display: Display | None = None
        self.media_trouble = ""
        self.is_stale = asyncio.Event()
        self.showing = Showing(role, epoch, conductor, media)
        self._setup: Setup | None = None
        self._echoed_ns = now_ns()
        self._epoch, self._on_presence, self._lags = epoch, on_presence, lags
        self._conductor, self._media, self._inbox = conductor, media, inbox

    async def serve(self, setup: Setup) -> None:
        """Until the page has gone."""
        self._inbox.record(Attached(now_ns(), CLOCK, self._epoch, PRECISION, {}))
        self.is_stale.set()
        self.set_up(setup)
        jobs = [self._inbox.spawn(job) for job in (self._probe(), self._watch(), self._draw())]
        try:
            async for text in self.link.texts():
                if not self.is_dismissed:
                    self._take(messages.read_report(text), now_ns())
        except (DecodeError, RecursionError):
            await self.link.socket.close(code=WSCloseCode.UNSUPPORTED_DATA)
        finally:
            for job in jobs:
                job.cancel()
            if said_goodbye := self.link.socket.close_code == WSCloseCode.GOING_AWAY:
                self._echoed_ns = now_ns()  # all that it heard has come
            self._set_presence(False, frozenset(), said_goodbye)

    def set_up(self, setup: Setup) -> None:
        """Only if it is news, since the page then lets go of its buttons."""
        if setup != self._setup:
            self._setup = setup
            self._inbox.spawn(self.link.send(setup))
            self.showing.forget()

    def dismiss(self, code: int) -> None:
        """It counts no more from now on, however long its closing takes."""
        self.is_dismissed = True
        self._set_presence(False, frozenset())
        self._inbox.spawn(self.link.socket.close(code=code))

    async def _draw(self) -> NoReturn:
        """Sends only the newest scene."""
        while True:
            await self.is_stale.wait()
            self.is_stale.clear()
            try:
                if draw := self.showing.next_draw():
                    await self.link.send(draw)
                    await asyncio.sleep(_SCENE_INTERVAL_S)
            except Exception as error:  # the task's, and the page still has to show what follows
                self._inbox.fail(error)

    async def _probe(self) -> NoReturn:
        prober = self.clock.prober
        while True:
            await self.link.send(messages.Probe(prober.send(now_ns())))
            while (wait_ns := prober.due_ns - now_ns()) > 0:
                await asyncio.sleep(wait_ns / 1e9 if prober.is_ready else 0.002)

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
                self.display, facts = report, {**structs.asdict(report), "role": self.role.kind}
                self._inbox.record(Attached(time_ns, CLOCK, self._epoch, PRECISION, facts))
            case Echo():
                self._take_echo(report, time_ns)
            case Button() if self.clock.is_known and report.code in self.role.buttons:
                seat, control, source = self.role.buttons[report.code]
                when = self.clock.place(report.at_us, time_ns)
                self._inbox.apply(Edge(seat, control, int(report.down), source, *when))
                if report.down:
                    self._acknowledge(report.code)
            case Moves() if self.clock.is_known and report.device in self.role.sticks:
                self._take_moves(report, time_ns)
            case Respond():
                self._take_answer(report, time_ns)
            case Coming() if self.clock.is_known:
                self._foresee(report, time_ns)
            case Shown() | Turned() | Played():
                self._take_showing(report, time_ns)
            case _:
                pass

    def _take_echo(self, echo: Echo, time_ns: int) -> None:
        if exchange := self.clock.take_echo(echo, time_ns):
            self._inbox.record(Probe(CLOCK, self._epoch, exchange))
        self.is_awake = echo.awake_by != "nothing"
        lacking = self._media.get(echo.lacks)
        verb = "cannot decode" if echo.is_broken else "is loading"
        self.media_trouble = f"{verb} {lacking.name}" if lacking else ""
        is_visible, known = (
            self.clock.prober.is_ready and echo.visible and not echo.lacks,
            self.role.devices,
        )
        heard = (known[device] for device in echo.devices if is_visible and device in known)
        self._set_presence(is_visible, frozenset(heard))
        self._echoed_ns = time_ns

    def _take_answer(self, report: Respond, time_ns: int) -> None:
        """The receipt goes by what this page is shown, so it is the same in a sham seat."""
        session, seat = self._conductor.session, self.role.seat
        seat = session.displays.lone if self.role.kind is PageKind.SCREEN else seat
        try:
            control = controls_in(self.showing.scene()).get(report.name)
        except Exception as error:
            self._inbox.fail(error)
            return
        is_taken = False
        if seat is not None and self.clock.is_known and is_value(report.value):
            is_taken = accepted(control, report.value) is not None
            source = session.memory.controllers[seat].source
            when = self.clock.place(report.at_us, time_ns)
            self._inbox.apply(Answered(seat, report.name, report.value, source, *when))
        self._inbox.spawn(self.link.send(Receipt(report.name, is_taken)))

    def _take_moves(self, report: Moves, time_ns: int) -> None:
        """If any of their stamps is not to be believed, all are taken as made at once."""
        seat, control, source = self.role.sticks[report.device]
        times_us, x, y = zip(*sorted(report.moves), strict=True)
        if all(self.clock.believes(times_us[end], time_ns) for end in (0, -1)):
            when = self.clock.place(times_us[0], time_ns)
            offsets_us = tuple(us - times_us[0] for us in times_us)
        else:
            when, offsets_us = self.clock.by_arrival(time_ns), (0,) * len(x)
        self._inbox.apply(Samples(seat, control, offsets_us, x, y, source, *when))
        self._acknowledge(report.device)

    def _foresee(self, coming: Coming, time_ns: int) -> None:
        at_ns, lag_ns = self.clock.prober.clock.to_host(coming.at_us)[0], 0
        if (lags := self._lags) and (display := self.display) and self.role.kind is PageKind.SCREEN:
            is_its = lags.hold_for(
                display.width_px, display.height_px, display.refresh_hz, display.browser
            )
            lag_ns = to_ns(lags.light_s or 0) if is_its else 0
        if at_ns < time_ns + _FARTHEST_NS and (
            event := self.showing.mark_of(coming, at_ns + lag_ns)
        ):
            self._inbox.announce(Foreseen(event))

    def _take_showing(self, report: Shown | Turned | Played, time_ns: int) -> None:
        when = time_ns, time_ns - self._echoed_ns, None  # before the first echo, as it arrives
        if self.clock.is_known:
            when = self.clock.place(report.at_us, time_ns)
        if input := self.showing.take(report, when):
            self._inbox.apply(input)
        self.is_stale.set()

    def _acknowledge(self, code: str) -> None:
        if self.role.kind is PageKind.PHONE:
            self._inbox.spawn(self.link.send(Taken(code)))

    def _set_presence(
        self, is_visible: bool, sources: frozenset[Source], goodbye: bool = False
    ) -> None:
        if (is_visible, sources) != (self.is_visible, self.sources):
            self.is_visible, self.sources = is_visible, sources
            self._on_presence(self._echoed_ns, goodbye)
