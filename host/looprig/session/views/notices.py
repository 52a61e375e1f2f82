"""What the participants read while the task does not play."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from looprig.engine.display.controls import Choice
from looprig.engine.display.fitting_in import fitted_in
from looprig.engine.display.scene import (
    FAINT_INK,
    INK,
    Circle,
    Image,
    Paragraph,
    Scene,
    Shape,
    Text,
)
from looprig.engine.task import Task, closing_words_of, has_controls, illustration_of
from looprig.languages.words import Words
from looprig.session.machine import Session
from looprig.session.parts.closing import Item
from looprig.session.parts.forms import READY, Form
from looprig.session.phases import Phase
from looprig.session.views.controllers import how_to_check_in, what_to_play_with

_WIDTH_PX, _HEIGHT_PX, _MIDDLE_PX = 1920, 1080, 960
_READY, _EMPHASIS = "#2fbf8f", "#ffd75e"


@dataclass(frozen=True)
class Notice:
    """Its `lamps` are how many seats are ready, and of how many."""

    title: str
    text: str
    footer: str = ""
    choice: Choice | None = None
    lamps: tuple[int, int] = (0, 0)
    picture: Scene | None = None
    emphasis: str = ""  # what to play with, or the score

    def for_the_room(self) -> Scene:
        """On the main screen."""

        def paragraph(text: str, y: float, height: float, size: float, colour: str) -> Paragraph:
            return Paragraph(text, _MIDDLE_PX, y, 1700, size, colour, "center", height)

        if self.picture:
            body = [
                paragraph(self.title, 80, 100, 72, INK),
                paragraph(self.text, 275, 270, 40, INK),
                *fitted_in(self.picture, _MIDDLE_PX, 610, 1600, 360),
            ]
        else:
            body = [
                paragraph(self.title, 170, 150, 90, INK),
                paragraph(self.text, 520, 520, 44, INK),
            ]
        emphasis = paragraph(self.emphasis, 850, 70, 48, _EMPHASIS)
        footer = paragraph(self.footer, 985, 70, 40, FAINT_INK)
        return Scene(_WIDTH_PX, _HEIGHT_PX, (*body, emphasis, *_lamps(*self.lamps), footer))

    def for_one(self) -> Scene:
        """On a display of any size."""
        last = self.choice or Paragraph(self.footer, colour=FAINT_INK)
        emphasis = [Paragraph(self.emphasis, colour=_EMPHASIS)] if self.emphasis else []
        return Scene.column(Paragraph(self.title, size=1.5), Paragraph(self.text), *emphasis, last)


def notice_of(session: Session, task: Task[Any, Any], seat: int | None = None) -> Notice:
    """For everyone, or for a seat's own display. `task` is the one that they have been shown.

    Before the debriefing, nothing in it depends on which seats are models.
    """
    item, text = session.closing.current, session.experiment.words.text
    match session.phase:
        case Phase.LOBBY:
            return _welcome(session, task, seat)
        case Phase.BREAK if session.has_just_practised:
            return Notice(text("The practice is over"), text("From now on, it counts."))
        case Phase.PAUSE | Phase.BREAK:
            title = text("Take a break" if session.phase is Phase.BREAK else "Paused")
            return Notice(title, text("The session will go on shortly."))
        case Phase.QUESTIONNAIRE if seat is None:
            return Notice(text("A few questions"), text("Please answer on your own screen."))
        case Phase.QUESTIONNAIRE:
            return Notice(text("Thank you"), text("Please wait for the others."))
        case _ if item and item.options:
            return _question(session, item, seat)
        case _ if item:
            return Notice(text("About this study"), item.text)
        case _:
            return replace(_farewell(session), emphasis=_score(session, task, seat))


def page_of(form: Form, number: int, words: Words) -> Scene:
    """One of the pages before or after the task."""
    page = form.pages[number]
    place = words.text("Page {page} of {pages}", page=number, pages=len(form.pages))
    picture = [Image(page.picture)] if page.picture else []
    heading = Paragraph(place, size=0.8, colour=FAINT_INK)
    return Scene.column(heading, Paragraph(page.text), *picture, *form.controls(number))


def marked_as_practice(scene: Scene, words: Words) -> Scene:
    """The task's scene, with a label in its corner."""
    label, size = words.text("Practice"), scene.height / 30
    if scene.layout == "column":
        return replace(scene, shapes=(Paragraph(label, colour=_EMPHASIS), *scene.shapes))
    corner = Text(scene.width - 1.5 * size, 1.5 * size, label, size, _EMPHASIS, "right")
    return replace(scene, shapes=(*scene.shapes, corner))


def _welcome(session: Session, task: Task[Any, Any], seat: int | None) -> Notice:
    """Instructions from the experiment file replace the task's picture too."""
    experiment, controllers = session.experiment, session.memory.controllers
    words, own_text = experiment.words, experiment.file.screen.instructions
    text = words.text
    theirs = [
        controllers[n] for n in controllers if seat in (None, n) and session.displays.can_press(n)
    ]
    notice = Notice(
        text("The session continues" if session.is_resumed else "Welcome"),
        own_text or text(task.instructions),
        picture=None if own_text else illustration_of(task),
        emphasis=what_to_play_with(theirs, words) if has_controls(type(task)) else "",
    )
    if not session.asks_to_check_in:
        return replace(notice, footer=text("The session will begin shortly."))
    ready, seats = session.lobby.ready, len(experiment.seats)
    if len(ready) == seats or seat in ready:
        footer = text("We will begin shortly.")
    elif seat is not None and not session.displays.can_press(seat):
        return replace(notice, choice=Choice(READY, options=[text("I am ready")]))
    elif not all(map(session.displays.can_press, experiment.people)):
        footer = text("Please answer on your own screen.")
    else:
        footer = how_to_check_in(theirs, bool(task.stick), words)
    return replace(notice, footer=footer, lamps=(len(ready), seats if session.is_attended else 0))


def _score(session: Session, task: Task[Any, Any], seat: int | None) -> str:
    """A task that has failed may not be able to tell."""
    return closing_words_of(task, seat) if session.has_started and not session.has_failed else ""


def _question(session: Session, item: Item, seat: int | None) -> Notice:
    closing, text = session.closing, session.experiment.words.text
    of_consent = {"yes": text("yes"), "no": text("no")} if item.phase is Phase.CONSENT else {}
    labels = {option: of_consent.get(option, option) for option in item.options}
    if seat is not None:
        chosen = session.memory.answers.get((item.key, seat))
        choice = Choice(item.control, options=[*labels], labels=[*labels.values()], value=chosen)
        return Notice(text("A question"), item.text, choice=choice)
    if not closing.takes_presses:
        return Notice(text("A question"), item.text, text("Please answer on your own screen."))
    how = text("Press when your answer comes up. Your last press counts.")
    if closing.option:
        return Notice(
            text("Press now for: {option}", option=labels[closing.option]), item.text, how
        )
    return Notice(text("A question"), f"{item.text}\n\n{' / '.join(labels.values())}", how)


def _farewell(session: Session) -> Notice:
    """It stays on the screen when the host has gone."""
    debriefing, text = session.closing.find(Phase.DEBRIEFING), session.experiment.words.text
    if debriefing is None:
        return Notice(text("Thank you"), text("The session is over."))
    if session.memory.is_debriefed:
        return Notice(text("Thank you"), debriefing.text)
    return Notice(text("One moment"), text("Please wait for the experimenter."))


def _lamps(done: int, of: int) -> Iterator[Shape]:
    """They fill from the left, so that they tell nobody's seat."""
    pitch = min(70, 1600 / max(of, 1))
    for n in range(of):
        x = _MIDDLE_PX + pitch * (n - (of - 1) / 2)
        yield (
            Circle(x, 920, 0.3 * pitch, _READY) if n < done else Circle(x, 920, 0.3 * pitch, INK, 2)
        )
