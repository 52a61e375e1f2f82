"""Serves the operator's page: a picture of the session five times a second, and its commands."""

import asyncio
import json
import logging
import threading
import webbrowser
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NoReturn

from msgspec import DecodeError
from msgspec.structs import replace

from looprig.engine.display.scene import Scene
from looprig.engine.engine import Step
from looprig.engine.inputs import Answered, Chord, Edge, edges_of, kind_of
from looprig.engine.plain import to_json
from looprig.errors import InputError
from looprig.live.component import Component, Health, Inbox
from looprig.live.devices.board import Board
from looprig.live.recorder import Recorder
from looprig.live.web import console_view
from looprig.live.web.console_messages import (
    Links,
    LogLine,
    Picture,
    PressMark,
    Reply,
    SeatLink,
    read_request,
)
from looprig.live.web.participants.screens import PageLinks
from looprig.live.web.server import Link, Server
from looprig.session import advice
from looprig.session.conductor import Conductor
from looprig.session.events import Arrived, Left
from looprig.session.facts import CommandGiven, PhaseChange
from looprig.session.phases import Command, End, Phase
from looprig.session.sources import CONSOLE
from looprig.system.children import dismiss, read_line, spawn_module
from looprig.system.clock import now_ns

_INTERVAL_S = 0.2
_MOST_PRESSES, _MOST_LINES = 2000, 200
_log = logging.getLogger(__name__)


class _LogLines(logging.Handler):
    """Keeps the newest of what the terminal is told, each with its time."""

    def __init__(self) -> None:
        super().__init__()
        self.newest: deque[tuple[int, logging.LogRecord]] = deque(maxlen=_MOST_LINES)

    def emit(self, record: logging.LogRecord) -> None:
        self.newest.append((now_ns(), record))


class Console(Component):
    """A view of the session. It shows the health of the `others`, and of the record."""

    takes = (Step, CommandGiven, PhaseChange)

    def __init__(
        self,
        conductor: Conductor,
        server: Server,
        inbox: Inbox,
        recorder: Recorder,
        others: Sequence[Component],
        pages: PageLinks,
        remote_tokens: Mapping[int, str],
    ) -> None:
        self._conductor, self._session, self._inbox = conductor, conductor.session, inbox
        self._recorder, self._others, self._pages = recorder, others, pages
        self._remote_tokens, self._is_site_open = remote_tokens, server.site.is_open
        self._media, self._boards = (
            server.media,
            [other for other in others if isinstance(other, Board)],
        )
        self.url = server.door("console", self._serve, is_local=True)
        self._links: set[Link] = set()
        self._began_ns = now_ns()
        self._presses: deque[Step] = deque(maxlen=_MOST_PRESSES)
        self._log_lines = _LogLines()
        self._earlier_notes = [LogLine(None, "note", text) for text in self._session.memory.notes]
        self._notes: list[tuple[int, str]] = []
        self._coded_ns: dict[int | None, int] = {}
        self._quality: list[tuple[str, str]] | None = None
        self._measuring: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """The sockets listen already, so a browser that comes before the server just waits."""
        _log.info("Console: %s", self.url)
        _log.info("Screen:  %s", self._pages.screen)
        if self._pages.phones:
            _log.info("Codes:   %s", self._pages.codes)
        if self._pages.phones and not self._is_site_open:
            _log.info("Phones cannot reach this computer unless you add --listen ADDRESS.")
        logging.getLogger("looprig").addHandler(self._log_lines)
        if not self._session.is_headless:
            is_needed = self._session.is_attended or self._session.hold
            urls = [self._pages.screen, self.url] if is_needed else [self._pages.screen]
            threading.Thread(target=_open_in_browser, args=(urls,), daemon=True).start()

    def take(self, message: Step | CommandGiven | PhaseChange) -> None:
        match message:
            case Step():
                if isinstance(message.input, (Edge, Chord, Answered)):
                    self._presses.append(message)
            case CommandGiven(command=Command.NOTE):
                self._notes.append((now_ns(), message.text))
            case CommandGiven(command=Command.CODE):
                self._coded_ns[message.seat] = now_ns()
            case PhaseChange(phase=Phase.REVIEW) if not self._measuring:
                self._measuring = self._inbox.spawn(self._measure_quality())
            case _:
                pass

    def health(self) -> Iterator[Health]:
        path = self._recorder.path
        if self._recorder.is_behind:
            cure = "Close other programs that use the disk. Until then the data wait in memory."
            yield Health("record", f"the disk is not keeping up with {path.name}", cure)
        else:
            yield Health("record", f"being saved as {path.name}")

    async def close(self, end_ns: int) -> None:
        """Shows what has been saved, before the page loses the host."""
        logging.getLogger("looprig").removeHandler(self._log_lines)
        if self._links:
            await self._recorder.save()
            picture = replace(self.picture(end_ns), lines=self._lines())
            for link in self._links:
                self._inbox.spawn(link.send(picture))

    async def _serve(self, link: Link) -> None:
        self._links.add(link)
        self._inbox.tell(Arrived(CONSOLE))
        await link.send(self._introduction())
        showing = self._inbox.spawn(self._show(link))
        try:
            async for text in link.texts():
                await link.send(self._obey(text))
        finally:
            showing.cancel()
            self._links.remove(link)
            if not self._links:
                self._inbox.tell(Left(CONSOLE, "it is closed", now_ns()))

    def _obey(self, text: str) -> Reply:
        try:
            request = read_request(text)
        except DecodeError as error:
            return Reply(0, f"That is no command: {error}")
        given = CommandGiven(now_ns(), request.command, request.seat, request.text.strip())
        for objection in filter(None, (other.objection(given) for other in self._others)):
            return Reply(request.id, objection)
        try:
            self._inbox.tell(given)
        except InputError as error:
            return Reply(request.id, str(error))
        return Reply(request.id)

    async def _show(self, link: Link) -> NoReturn:
        since_ns, shown_lines = 0, None
        while True:
            picture, since_ns, lines = self.picture(since_ns), now_ns(), self._lines()
            await link.send(picture if lines == shown_lines else replace(picture, lines=lines))
            shown_lines = lines
            await asyncio.sleep(_INTERVAL_S)

    def _introduction(self) -> Links:
        file, pages = self._session.experiment.file, self._pages
        group = f", group {file.allocation.group}" if file.allocation else ""
        return Links(
            title=f"{file.task} on {file.rig}{group}",
            screen_url=pages.screen,
            copy_url=pages.copy,
            codes_url=pages.codes,
            phones=[SeatLink(*link) for link in pages.phones.items()],
            remote_tokens=[SeatLink(*link) for link in self._remote_tokens.items()],
        )

    def picture(self, presses_since_ns: int) -> Picture:
        """How the session stands."""
        session, engine, rewards = self._session, self._conductor.engine, self._session.rewards
        spares, (progress, scene) = list(session.seating.spares()), self._ask_the_task()
        seats = [
            console_view.seat_row(
                session, seat, self._is_saved(self._coded_ns.get(seat, 0)), bool(spares)
            )
            for seat in range(len(session.experiment.seats))
        ]
        health = (row for component in (*self._others, self) for row in component.health())
        return Picture(
            now_s=self._seconds(now_ns()),
            played_s=engine.stage.now_ns / 1e9,
            status=engine.status,
            phase=session.phase,
            headline=advice.headline(session),
            next_step=advice.next_step(session),
            commands=console_view.main_buttons(session),
            missing=[] if session.end else [str(source) for source in session.seating.missing()],
            is_being_read=bool(session.form and session.form.unfinished()),
            can_skip=session.can_skip,
            progress=progress,
            reward=f"{rewards.given_ml:.2f} of {rewards.table.cap_ml:g} ml"
            if rewards.table
            else "",
            scene=scene,
            question=console_view.question_of(session),
            seats=seats,
            spares=spares,
            health=console_view.health_rows(session, health),
            rig=[row for board in self._boards for row in console_view.rig_rows(session, board)],
            presses=list(self._press_marks(presses_since_ns)),
            quality=self._quality,
        )

    def _ask_the_task(self) -> tuple[dict[str, object], Scene | None]:
        """The console has to outlast a task that fails, and then asks it nothing more."""
        try:
            has_failed = self._session.end is End.FAILED
            progress = {} if has_failed else dict(self._conductor.engine.task.progress())
            scene = self._media.with_keys(self._conductor.views.glimpse())
            to_json(answers := (progress, scene))
        except Exception as error:
            self._inbox.fail(error)
            return {}, None
        return answers

    def _press_marks(self, since_ns: int) -> Iterator[PressMark]:
        for step in reversed(self._presses):
            if step.applied_ns < since_ns:
                return
            presses = [edge for edge in edges_of(step.input) if edge.value]
            for made in [step.input] if isinstance(step.input, Answered) else presses:
                kind = "late" if step.late else kind_of(made.source)
                yield PressMark(self._seconds(made.time_ns), made.seat, kind)

    def _lines(self) -> list[LogLine]:
        """The newest first. However much news there is, every note stays."""
        lines = [
            LogLine(self._seconds(time_ns), "note" if self._is_saved(time_ns) else "unsaved", text)
            for time_ns, text in self._notes
        ]
        for time_ns, record in self._log_lines.newest.copy():
            kind = "warning" if record.levelno >= logging.WARNING else "news"
            lines.append(LogLine(self._seconds(time_ns), kind, record.getMessage()))
        lines.sort(key=lambda line: line.time_s or 0)
        return [*self._earlier_notes, *lines][::-1]

    async def _measure_quality(self) -> None:
        if self._session.phase is Phase.CLOSED:  # nobody stayed for the review
            return
        await self._recorder.save()
        child = spawn_module("looprig.offline.quality_process", str(self._recorder.path.absolute()))
        try:
            line = await asyncio.to_thread(read_line, child)
        finally:
            child.kill()
            await asyncio.to_thread(dismiss, child)
        self._quality = json.loads(line) if line else [("It could not be measured", "")]

    def _is_saved(self, time_ns: int) -> bool:
        return time_ns <= self._recorder.saved_ns

    def _seconds(self, time_ns: int) -> float:
        return round((time_ns - self._began_ns) / 1e9, 3)


def _open_in_browser(urls: list[str]) -> None:
    for url in urls:
        webbrowser.open_new(url)
