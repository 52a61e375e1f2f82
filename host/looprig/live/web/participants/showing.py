"""What one page is sent to show, and what becomes of its word that it has."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from looprig.engine.display.presentation import Presentation
from looprig.engine.display.scene import Scene
from looprig.engine.engine import Status
from looprig.engine.inputs import Frame, ScreenReport, SlideTurn, Sounded
from looprig.engine.plain import to_json
from looprig.engine.stage import TRIAL_END, Event
from looprig.experiment.places.displays import check_measurements, check_slide
from looprig.live.web.messages import Coming, Draw, PageSequence, PageSlide, Played, Shown, Turned
from looprig.live.web.participants.page_clock import Placed
from looprig.live.web.participants.roles import PageKind, Role
from looprig.media.store import MediaStore
from looprig.session.conductor import Conductor
from looprig.system.clock import now_ns

_MOST_UNSHOWN_SCENES = 32


@dataclass(frozen=True, eq=False)
class _Onset:
    """An event at which the page's scene went from `before` to `after`."""

    at_ns: int
    before: Scene | None
    after: Scene | None

    def is_seen_in(self, scene: Scene | None) -> bool:
        """A later scene will do if it has something that the event brought, as when one moves."""
        if scene == self.after:
            return True
        brought = _parts_of(self.after) - _parts_of(self.before)
        return not brought or bool(brought & _parts_of(scene))


@dataclass(frozen=True)
class _Sent:
    """A scene that has left for the page, with the number of its state and the newest onset."""

    scene: Scene | None
    seq: int
    drawn_ns: int
    onset: _Onset | None


class Showing:
    """`screen` is the page's number, and `seq` that of the newest state."""

    def __init__(self, role: Role, screen: int, conductor: Conductor, media: MediaStore) -> None:
        self.seq = self.frames_dropped = self.dropped_ns = 0
        self._role, self._screen, self._media = role, screen, media
        self._engine, self._session, self._views = (
            conductor.engine,
            conductor.session,
            conductor.views,
        )
        self._numbers = count()
        self._patch, self._flashes = self._session.experiment.file.patch_at(role.seat), 0
        self._last: tuple[object, ...] = ()
        self._scene: Scene | None = None
        self._key = ""
        self._unshown: dict[int, _Sent] = {}
        self._onset: _Onset | None = None
        self._settled: _Onset | None = None  # the last that a frame has shown or missed

    @property
    def is_timed(self) -> bool:
        """Whether it shows the task, and is no mere copy."""
        if self._role.seat is None:
            return self._role.kind is PageKind.SCREEN
        return self._session.displays.looks_at_own(self._role.seat)

    def scene(self) -> Scene | None:
        """What the page is to show when it has no slides. Raises what the task does."""
        views, session, seat = self._views, self._session, self._role.seat
        if seat is not None:
            scene = views.of_seat(seat)
        else:
            scene = views.on_screen() if self._role.kind is PageKind.SCREEN else views.shared()
        if scene and (seat is not None or session.displays.share_the_screen):
            check_measurements(scene, session.experiment.file, seat)
        return scene

    def forget(self) -> None:
        """A page that is set up begins anew."""
        self._last, self._key = (), ""

    def take_events(self, events: Sequence[Event]) -> None:
        """An onset's scene is taken at once, since the task may change it before the next Draw."""
        if not self.is_timed:
            return
        newest_ns = None
        for event in events:
            if self._patch and not event.slide and (event.is_onset or event.name in self._patch.on):
                self._flashes += 1
            if event.starts_a_stimulus:
                newest_ns = event.at_ns
            elif event.name == TRIAL_END and newest_ns is not None and event.at_ns > newest_ns:
                newest_ns = self._onset = None  # the host was late, and it is over already
        if newest_ns is not None:
            self._onset = _Onset(newest_ns, self._scene, self._keyed(self.scene()))

    def next_draw(self) -> Draw | None:
        """None if there is nothing new, and for a page that has stopped showing what it gets."""
        if len(self._unshown) >= _MOST_UNSHOWN_SCENES:
            return None
        scene, shown = self._keyed(self.scene()), self._presentation()
        key, status = shown.key if shown else "", self._engine.status
        if (news := (scene, self._flashes, status, key, self._onset)) == self._last:
            return None
        sequence = None
        if shown and key != self._key and not shown.has_ended:
            sequence = self._sequence_of(shown)
        number, self._last, self._scene, self._key = next(self._numbers), news, scene, key
        onset = self._onset if status is Status.RUNNING else None  # a pause's notice settles none
        self._unshown[number] = _Sent(scene, self.seq, now_ns(), onset)
        return Draw(number, scene, self._flashes, status, key, sequence)

    def take(self, report: Shown | Turned | Played, when: Placed) -> ScreenReport | None:
        """The input that it makes, if any."""
        sent = None
        if isinstance(report, Shown):
            sent = self._unshown.get(report.number)
            self._unshown = {
                n: unshown for n, unshown in self._unshown.items() if n > report.number
            }
        if not self.is_timed:
            return None
        where = self._screen, self._role.seat
        match report:
            case Shown():
                return sent and self._frame_of(sent, when)
            case Turned(sequence, slide, frames, dropped, refresh_hz, doubt_us):
                if dropped:
                    self.frames_dropped, self.dropped_ns = self.frames_dropped + dropped, now_ns()
                counts = frames, dropped, refresh_hz, 1000 * doubt_us
                return SlideTurn(sequence, slide, *counts, *where, *when)
            case Played(source, key, slide, delay_s, latency_s):
                medium = self._media.get(source or "")
                name = medium.name if medium else source
                return Sounded(name, key, slide, delay_s, latency_s, *where, *when)

    def mark_of(self, coming: Coming, at_ns: int) -> Event | None:
        """The event that a slide will mark, if this is the screen that times the slides."""
        projector = self._engine.stage.projector
        shown, is_leading = projector.presentation, self._role.seat == projector.watching.seat
        if not (self.is_timed and is_leading and shown and shown.key == coming.sequence):
            return None
        if not shown.furthest < coming.slide < len(shown.plan):
            return None
        mark = shown.plan[coming.slide].mark
        return Event(mark, at_ns, None, slide=(shown.key, coming.slide)) if mark else None

    def _frame_of(self, sent: _Sent, when: Placed) -> Frame | None:
        """In a group, a seat's display reports only its onsets, or the record would swell."""
        time_ns, error_ns, stamp = when
        onset, seat, onset_ns = sent.onset, self._role.seat, None
        if onset and onset is not self._settled:
            self._settled = onset
            onset_ns = onset.at_ns if onset.is_seen_in(sent.scene) else None
        is_wanted = onset_ns is not None or seat in (None, self._session.displays.leading_seat)
        if not (stamp and is_wanted):
            return None
        return Frame(sent.seq, sent.drawn_ns, time_ns, error_ns, stamp, seat, onset_ns)

    def _viewer(self) -> int | None:
        """The seat whose slides it shows. With None, it shows those for everyone."""
        is_main = self._role.kind is PageKind.SCREEN
        return self._session.displays.lone if is_main else self._role.seat

    def _presentation(self) -> Presentation | None:
        shows_the_task = self.is_timed or self._role.kind is PageKind.COPY
        return self._views.presentation_for(self._viewer()) if shows_the_task else None

    def _sequence_of(self, shown: Presentation) -> PageSequence:
        experiment = self._session.experiment
        scenes = [self._views.of_slide(slide, self._viewer()) for slide in shown.slides]
        self._media.make_room([scene for scene in scenes if scene])
        slides: list[PageSlide] = []
        for slide, scene in zip(shown.slides, scenes, strict=True):
            check_slide(slide, experiment.file, experiment.paradigm.task)
            flash = "onset" if slide.onset else "mark" if slide.mark else "none"
            slides.append(PageSlide(self._keyed(scene), slide.seconds, slide.frames, flash))
        self._media.mention_the_unannounced([slide.scene for slide in slides if slide.scene])
        return PageSequence(slides, max(shown.furthest, 0), shown.follows_an_ended_one)

    def _keyed(self, scene: Scene | None) -> Scene | None:
        return scene and self._media.with_keys(scene)


def _parts_of(scene: Scene | None) -> set[bytes]:
    return set(map(to_json, (scene.background, *scene.shapes, *scene.tones))) if scene else set()
