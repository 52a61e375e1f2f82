"""What the screen shows while the task does not play."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

from looprig.engine.scene import FAINT_INK, INK, Circle, Scene, Shape, Text
from looprig.session.machine import Session
from looprig.session.phases import Phase

_WIDTH_PX, _HEIGHT_PX, _MIDDLE_PX = 1920, 1080, 960
_READY = "#2fbf8f"
_TEXT_HEIGHT_PX = 560
_HOW_TO_ANSWER = "Press when your answer comes up. Your last press counts."


def notice_of(session: Session) -> Scene:
    """Before the debriefing, nothing in it depends on which seats are models."""
    item, option = session.closing.current, session.closing.option
    match session.phase:
        case Phase.LOBBY:
            return _welcome(session)
        case Phase.PAUSE | Phase.BREAK:
            title = "Take a break" if session.phase is Phase.BREAK else "Paused"
            return _notice(title, "The session will go on shortly.")
        case _ if item and option:
            return _notice(f"Press now for: {option}", item.text, _HOW_TO_ANSWER)
        case _ if item and item.options:
            return _notice(
                "A question", f"{item.text}\n\n{' / '.join(item.options)}", _HOW_TO_ANSWER
            )
        case _ if item:
            return _notice("About this study", item.text)
        case _:
            return _farewell(session)


def _welcome(session: Session) -> Scene:
    experiment, task = session.experiment, session.experiment.paradigm.task
    title = "The session continues" if session.is_resumed else "Welcome"
    text = experiment.file.screen.instructions or task.instructions
    if not session.is_attended:
        return _notice(title, text, "The session will begin shortly.")
    ready, seats = len(session.lobby.ready), len(experiment.seats)
    action = "Move your stick" if task.stick else "Press your button"
    request = f"{action} once to show that you are ready."
    return _notice(
        title, text, request if ready < seats else "We will begin shortly.", ready, seats
    )


def _farewell(session: Session) -> Scene:
    """It stays on the screen when the host has gone."""
    debriefing = session.closing.find(Phase.DEBRIEFING)
    if debriefing is None:
        return _notice("Thank you", "The session is over.")
    if session.memory.is_debriefed:
        return _notice("Thank you", debriefing.text)
    return _notice("One moment", "Please wait for the experimenter.")


def _notice(title: str, text: str, footer: str = "", done: int = 0, of: int = 0) -> Scene:
    """The lamps fill from the left, so that they tell nobody's seat."""
    lines, size = _fitted(text)
    top = 500 - 0.75 * size * len(lines)
    shapes: list[Shape] = [Text(_MIDDLE_PX, top - 70, title, min(100, 2600 / len(title)))]
    shapes += (Text(_MIDDLE_PX, top + 1.5 * size * (n + 1), it, size) for n, it in enumerate(lines))
    shapes += (*_lamps(done, of), Text(_MIDDLE_PX, 960, footer, 40, FAINT_INK))
    return Scene(_WIDTH_PX, _HEIGHT_PX, tuple(shapes))


def marked_as_practice(scene: Scene) -> Scene:
    """The task's scene, with a label in its corner."""
    size = scene.height / 30
    label = Text(scene.width - 1.5 * size, 1.5 * size, "Practice", size, "#ffd75e", "right")
    return replace(scene, shapes=(*scene.shapes, label))


def _fitted(text: str) -> tuple[list[str], float]:
    """The lines, in the largest size at which they fit."""
    size = 44.0
    while True:
        columns = int(0.85 * _WIDTH_PX / (0.56 * size))
        paragraphs = (" ".join(it.split()) for it in text.strip().split("\n\n"))
        lines = [line for it in paragraphs for line in (*textwrap.wrap(it, columns), "")][:-1]
        if 1.5 * size * len(lines) <= _TEXT_HEIGHT_PX:
            return lines, size
        size *= 0.93


def _lamps(done: int, of: int) -> Iterator[Shape]:
    pitch = min(70, 1600 / max(of, 1))
    for n in range(of):
        x = _MIDDLE_PX + pitch * (n - (of - 1) / 2)
        yield (
            Circle(x, 880, 0.3 * pitch, _READY) if n < done else Circle(x, 880, 0.3 * pitch, INK, 2)
        )
