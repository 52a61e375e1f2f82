"""Decides what the main screen, its copies and each seat's own display show."""

from looprig.engine.display.presentation import Presentation
from looprig.engine.display.scene import Scene
from looprig.engine.display.slides import Slide
from looprig.engine.engine import Engine
from looprig.engine.inputs import Answered, Edge, Input, Samples
from looprig.engine.task import has_seat_views, takes_only_answers
from looprig.experiment.places.seats import MouseSeat, PhoneSeat, button_count
from looprig.session.machine import Session
from looprig.session.parts.held import persons_press
from looprig.session.phases import RUNNING, UNDER_WAY, Phase
from looprig.session.views.notices import marked_as_practice, notice_of, page_of
from looprig.session.views.picker import Picker
from looprig.session.views.shams import Shams


class Views:
    """Unless it `is_needed`, no seat has a control or a view that its inputs could change."""

    def __init__(self, session: Session, engine: Engine) -> None:
        file, task = session.experiment.file, session.experiment.paradigm.task
        self.shams, self.picker = Shams(session, engine), Picker()
        self._has_seat_views, self._has_no_pads = has_seat_views(task), takes_only_answers(task)
        self.is_needed = bool(
            self._has_seat_views or file.before or file.after or session.displays.booths
        )
        self._session, self._engine, self._words = session, engine, session.experiment.words
        self._buttons = task.controls()
        self._pushing: set[int] = set()  # the seats whose stick is out

    def shared(self) -> Scene:
        """What anyone may see. The copies of the screen show it."""
        session = self._session
        if session.phase in RUNNING:
            return self._labelled(self._engine.task.scene())
        if session.form and (page := session.form.page_on_screen()):
            return page_of(session.form, page, self._words)
        return notice_of(session, self._engine.task).for_the_room()

    def on_screen(self) -> Scene:
        """The same, unless one person has the main screen to themselves."""
        seat = self._session.displays.lone
        return self.shared() if seat is None else self.of_seat(seat) or self.shared()

    def of_seat(self, seat: int) -> Scene | None:
        """With None, a phone shows only its pads."""
        view = self._unmarked(seat)
        return view and self.picker.with_mark(seat, view, self._occasion(seat))

    def presentation_for(self, seat: int | None) -> Presentation | None:
        """The slides that are in front of a seat's view, or with None, of the shared scene."""
        engine = self._engine if seat is None else self.shams.engine_of(seat)
        shown = engine.stage.projector.presentation
        is_on = self._session.phase in RUNNING and shown and not shown.is_cancelled
        return shown if is_on else None

    def of_slide(self, slide: Slide, seat: int | None) -> Scene | None:
        """With None, the slide shows that seat's view, or the shared scene."""
        scene = slide.scene_at(seat)
        return scene and self._labelled(scene)

    def glimpse(self) -> Scene:
        """What the main screen shows now, as far as it has told."""
        seat = self._session.displays.lone
        shown = self.presentation_for(seat)
        return (shown and shown.slide and self.of_slide(shown.slide, seat)) or self.on_screen()

    def pick(self, input: Input) -> Answered | None:
        """Lets a person's press work their controls. Call it before the task sees the press."""
        if not isinstance(input, Edge | Samples) or not (place := self._button_of(input)):
            return None
        view = self._unmarked(input.seat)
        return self.picker.press(input, *place, view, self._occasion(input.seat))

    def _unmarked(self, seat: int) -> Scene | None:
        session, displays = self._session, self._session.displays
        shows_all = seat in displays.booths or self._has_no_pads
        if session.phase in RUNNING:
            engine = self.shams.engine_of(seat)
            view = engine.view_of(seat) or (engine.task.scene() if shows_all else None)
            return view and self._labelled(view)
        if session.form and (page := session.form.open_page(seat)):
            return page_of(session.form, page, self._words)
        is_wanted = shows_all or self._has_seat_views or session.end is not None
        if not (displays.chooses(seat) and is_wanted):
            return None
        notice = notice_of(session, self.shams.engine_of(seat).task, seat)
        has_room_for_a_picture = seat in displays.booths and not notice.choice
        return (
            notice.for_the_room() if notice.picture and has_room_for_a_picture else notice.for_one()
        )

    def _button_of(self, input: Edge | Samples) -> tuple[int, int] | None:
        """Which of how many buttons has gone down. Outside the task, a stick is one button."""
        session, seat = self._session, input.seat
        controller = session.memory.controllers.get(seat)
        if controller is None or controller.source != input.source:
            return None
        can_click = isinstance(controller, MouseSeat) and seat == session.displays.lone
        if isinstance(controller, PhoneSeat) or can_click:
            return None
        if isinstance(input, Edge):
            place = self._buttons.index(input.control), button_count(controller)
            return place if input.value else None
        if session.phase in UNDER_WAY:
            return None
        was_out, is_out = seat in self._pushing, bool(persons_press(input, session.memory))
        (self._pushing.add if is_out else self._pushing.discard)(seat)
        return (0, 1) if is_out and not was_out else None

    def _occasion(self, seat: int) -> object:
        return self._session.phase, self.shams.engine_of(seat).stage.attempt

    def _labelled(self, scene: Scene) -> Scene:
        is_practice = self._session.phase is Phase.PRACTICE
        return marked_as_practice(scene, self._words) if is_practice else scene
