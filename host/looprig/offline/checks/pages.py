"""Asks a task for all that its pages would, so that a fault shows before people come."""

from looprig.engine.display.controls import Choice
from looprig.engine.display.scene import Scene, controls_in
from looprig.engine.engine import Engine, Status
from looprig.engine.plain import to_json, to_plain
from looprig.engine.task import closing_words_of, illustration_of
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.displays import (
    GIVE_A_DISPLAY,
    check_measurements,
    check_slide,
    without_a_view,
)
from looprig.experiment.places.seats import button_count
from looprig.media.store import MediaStore


def try_the_slides(experiment: Experiment, engine: Engine, media: MediaStore) -> None:
    """Those that the task has presented last."""
    file, shown = experiment.file, engine.stage.projector.presentation
    for slide in shown.slides if shown else ():
        for scene in slide.scenes:
            to_json(media.with_keys(scene))
        check_slide(slide, file, experiment.paradigm.task)


def try_the_pages(experiment: Experiment, engine: Engine, media: MediaStore) -> None:
    """Raises what the task does, or an error that says what it should give."""
    state, file = engine.task.state(), experiment.file
    if not isinstance(to_plain(state), dict):
        raise TypeError(f"state() must give a dataclass, not {type(state).__name__}")
    to_json((state, engine.task.progress()))
    if engine.status is Status.WAITING and (picture := illustration_of(engine.task)):
        to_json(media.with_keys(picture))
    if engine.status is not Status.WAITING:  # the operator can end a session at any time
        for seat in (None, *range(len(experiment.seats))):
            closing_words_of(engine.task, seat)
    if engine.status is not Status.RUNNING:
        return
    scene = engine.task.scene()
    if not isinstance(scene, Scene):
        raise TypeError(f"scene() must give a looprig.Scene, not {type(scene).__name__}")
    to_json(media.with_keys(scene))
    displays, sharing = file.displays, without_a_view(file)
    for seat in range(len(experiment.seats)):
        if view := engine.view_of(seat):
            to_json(media.with_keys(view))
        if seat in experiment.people and (view or seat not in displays):
            check_measurements(view or scene, file, seat if seat in displays else None)
        if controls_in(view or scene) and not engine.takes_answers:
            raise TypeError("a scene has controls, so the task needs on_answer(self, answer)")
        for control in controls_in(view).values() if seat in sharing else ():
            buttons = button_count(experiment.people[seat])
            if not (isinstance(control, Choice) and len(control.options) <= buttons):
                raise InputError(
                    f"{experiment.origin}: seat {seat} cannot answer {control.name!r} on the "
                    f"shared screen; {GIVE_A_DISPLAY}"
                )
