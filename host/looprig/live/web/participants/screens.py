"""The participants' pages: the screen with its keys, mouse and gamepads, copies, and seats' own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count

from msgspec.structs import replace

from looprig.engine.engine import Step
from looprig.engine.task import has_seat_views
from looprig.experiment.places.seats import PhoneSeat
from looprig.live.component import Component, Health, Inbox, Marked, Published
from looprig.live.web.codes import CodesPage
from looprig.live.web.messages import Patch, Setup, Viewing
from looprig.live.web.participants.page import Page
from looprig.live.web.participants.preflight import DisplayNeeds, health_of
from looprig.live.web.participants.roles import PageKind, Role, screen_role, seat_roles
from looprig.live.web.server import SCREEN_PATH, Link, Server
from looprig.offline.checks.foresight import brief_ones
from looprig.session.conductor import Conductor
from looprig.session.effects import Rebind, Redraw
from looprig.session.events import Arrived, Left
from looprig.session.sources import SCREEN, Source, SourceKind

_REPLACED = 4000  # the closing code for a phone whose seat another has taken
_TROUBLES = {
    SourceKind.SCREEN: "its page is closed, hidden or stalled",
    SourceKind.KEYBOARD: "no page has the focus; click on the screen",
    SourceKind.MOUSE: "no page has the focus; click on the screen",
    SourceKind.GAMEPAD: "it is unplugged or asleep, or the screen lacks the focus",
    SourceKind.PHONE: "its page is closed, hidden or out of reach",
    SourceKind.DISPLAY: "its page is closed, hidden or out of reach",
}


@dataclass(frozen=True)
class PageLinks:
    """The addresses of the main screen, of its copies, of the QR codes, and of seats' own pages."""

    screen: str
    copy: str
    codes: str
    phones: Mapping[int, str]


class Screens(Component):
    """Tells the session which sources the pages can hear, and tells the pages when to draw."""

    takes = (Published, Redraw, Marked, Rebind, Step)

    def __init__(
        self, conductor: Conductor, server: Server, needs: DisplayNeeds, inbox: Inbox
    ) -> None:
        self._needs = needs
        self._conductor, self._media, self._inbox = conductor, server.media, inbox
        self._experiment = experiment = conductor.session.experiment
        self._pages: list[Page] = []
        self._epochs = count()
        self._present: set[Source] = set()
        self._tabs: dict[int, list[str]] = {}  # all that have had each phone's seat, in order
        self._seq = 0
        phones = {
            seat: server.door("phone", partial(self._serve_phone, seat, role))
            for seat, role in seat_roles(experiment).items()
        }
        self.links = PageLinks(
            screen=server.door(SCREEN_PATH, partial(self._serve, screen_role(experiment)), True),
            copy=server.door(SCREEN_PATH, partial(self._serve, Role(PageKind.COPY))),
            codes=server.door("codes", CodesPage(phones, conductor.session, inbox).serve, True),
            phones=phones,
        )

    def take(self, message: Published | Redraw | Marked | Rebind | Step) -> None:
        if isinstance(message, Step):
            if message.presented:
                self._needs.durations_s.update(brief_ones(message.presented))
        elif isinstance(message, Rebind):
            for page in self._pages:
                if page.role.seat is not None:
                    page.set_up(self._setup_of(page.role))
        elif isinstance(message, Marked):
            for page in self._pages:
                page.showing.take_events(message.events)
                page.is_stale.set()
        else:
            self._seq = message.seq if isinstance(message, Published) else self._seq
            for page in self._pages:
                page.showing.seq = self._seq
                page.is_stale.set()

    def health(self) -> Iterator[Health]:
        for page in self._pages:
            if page.media_trouble:
                cure = "Wait for it. A file that cannot be decoded needs another format or browser."
                yield Health(f"media of {page.role.name}", page.media_trouble, cure)
            elif page.is_visible:
                yield health_of(page, self._needs)

    async def _serve_phone(self, seat: int, role: Role, link: Link) -> None:
        """The newest phone has the seat. One that it has replaced cannot come back by itself."""
        tabs = self._tabs.setdefault(seat, [])
        if link.tab in tabs[:-1]:
            await link.socket.close(code=_REPLACED)
            return
        if link.tab not in tabs:
            tabs.append(link.tab)
        for page in self._pages:
            if page.role is role:
                page.dismiss(_REPLACED)
        await self._serve(role, link)

    async def _serve(self, role: Role, link: Link) -> None:
        epoch = next(self._epochs)
        page = Page(
            link,
            role,
            epoch,
            self._conductor,
            self._media,
            self._inbox,
            self._report_presence,
            self._needs.lags,
        )
        page.showing.seq = self._seq
        self._pages.append(page)
        try:
            await page.serve(self._setup_of(role))
        finally:
            self._pages.remove(page)

    def _setup_of(self, role: Role) -> Setup:
        """A phone whose seat has been moved to a board gets no controls."""
        experiment, file, seat = self._experiment, self._experiment.file, role.seat
        patch, viewing = None, None
        if (table := file.patch_at(seat)) and role.kind is not PageKind.COPY:
            patch = Patch(table.corner, table.size_px)
        display = file.screen if seat is None else file.displays[seat]
        if display.width_cm and display.distance_cm:
            viewing = Viewing(display.width_cm, display.distance_cm)
        is_phone = role.kind is PageKind.PHONE
        shows_media = not is_phone or has_seat_views(experiment.paradigm.task)
        media = (*self._media.announced,) if shows_media or file.before or file.after else ()
        setup = Setup([], [], file.screen.noise, patch, seat, media=media, viewing=viewing)
        controllers = self._conductor.session.memory.controllers
        if is_phone and seat is not None and not isinstance(controllers[seat], PhoneSeat):
            return replace(setup, is_moved=True)
        labels = (
            experiment.words.text(code.replace("_", " ")) for code in role.buttons if is_phone
        )
        return replace(setup, buttons=[*role.buttons], sticks=[*role.sticks], labels=tuple(labels))

    def _report_presence(self, since_ns: int, said_goodbye: bool) -> None:
        """The screen comes first, since its loss is the reason for that of its keyboard."""
        present = {source for page in self._pages for source in page.sources}
        if any(page.is_visible and page.role.seat is None for page in self._pages):
            present.add(SCREEN)
        changed, self._present = present ^ self._present, present
        for source in sorted(changed, key=lambda source: (source != SCREEN, source)):
            if source in present:
                self._inbox.tell(Arrived(source))
            else:
                self._inbox.tell(Left(source, _TROUBLES[source.kind], since_ns, said_goodbye))
