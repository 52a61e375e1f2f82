"""What the participants read while the task does not play."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from looprig.engine.controls import Choice
from looprig.engine.scene import FAINT_INK, INK, Circle, Image, Paragraph, Scene, Shape, Text
from looprig.languages.words import Words
from looprig.session.closing import Item
from looprig.session.forms import READY, Form
from looprig.session.machine import Session
from looprig.session.phases import Phase

_WIDTH_PX, _HEIGHT_PX, _MIDDLE_PX = 1920, 1080, 960
_READY, _PRACTICE = "#2fbf8f", "#ffd75e"


@dataclass(frozen=True)
class Notice:
    """Its `lamps` are how many seats are ready, and of how many."""

    title: str
    text: str
    footer: str = ""
    choice: Choice | None = None
    lamps: tuple[int, int] = (0, 0)

    def for_the_room(self) -> Scene:
        """On the main screen."""
        title = Paragraph(self.title, _MIDDLE_PX, 170, 1700, 90, align="center", height=150)
        text = Paragraph(self.text, _MIDDLE_PX, 530, 1600, 44, align="center", height=560)
        footer = Paragraph(self.footer, _MIDDLE_PX, 960, 1700, 40, FAINT_INK, "center", 100)
        return Scene(_WIDTH_PX, _HEIGHT_PX, (title, text, *_lamps(*self.lamps), footer))

    def for_one(self) -> Scene:
        """On a display of any size."""
        last = self.choice or Paragraph(self.footer, colour=FAINT_INK)
        return Scene.column(Paragraph(self.title, size=1.5), Paragraph(self.text), last)


def notice_of(session: Session, seat: int | None = None) -> Notice:
    """For everyone, or for a seat's own display.

    Before the debriefing, nothing in it depends on which seats are models.
    """
    item, text = session.closing.current, session.experiment.words.text
    match session.phase:
        case Phase.LOBBY:
            return _welcome(session, seat)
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
            return _farewell(session)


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
        return replace(scene, shapes=(Paragraph(label, colour=_PRACTICE), *scene.shapes))
    corner = Text(scene.width - 1.5 * size, 1.5 * size, label, size, _PRACTICE, "right")
    return replace(scene, shapes=(*scene.shapes, corner))


def _welcome(session: Session, seat: int | None) -> Notice:
    experiment, task = session.experiment, session.experiment.paradigm.task
    text = experiment.words.text
    title = text("The session continues" if session.is_resumed else "Welcome")
    notice = Notice(title, experiment.file.screen.instructions or text(task.instructions))
    if not session.is_attended:
        return replace(notice, footer=text("The session will begin shortly."))
    ready, seats = session.lobby.ready, len(experiment.seats)
    if len(ready) == seats or seat in ready:
        footer = text("We will begin shortly.")
    elif seat is not None and not session.displays.can_press(seat):
        return replace(notice, choice=Choice(READY, options=[text("I am ready")]))
    elif not all(map(session.displays.can_press, experiment.people)):
        footer = text("Please answer on your own screen.")
    elif task.stick:
        footer = text("Move your stick once to show that you are ready.")
    else:
        footer = text("Press your button once to show that you are ready.")
    return replace(notice, footer=footer, lamps=(len(ready), seats))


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
            Circle(x, 880, 0.3 * pitch, _READY) if n < done else Circle(x, 880, 0.3 * pitch, INK, 2)
        )
