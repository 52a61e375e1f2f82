"""Checks that each person can see and answer what an experiment has for them."""

from collections.abc import Mapping

from looprig.engine.display.scene import Scene
from looprig.engine.display.slides import Slide
from looprig.engine.task import Task, defines, takes_only_answers
from looprig.errors import InputError, choices
from looprig.experiment.places.seats import HumanSeat, button_count
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.validation import PlaceError

GIVE_A_DISPLAY = "give that seat `display = true`, or a phone"


def without_a_view(file: ExperimentFile) -> list[int]:
    """The people who have no display to themselves. A person who is alone has the main screen."""
    people, displays = file.people, file.displays
    return [seat for seat in people if seat not in displays] if len(people) > 1 else []


def check_measurements(scene: Scene, file: ExperimentFile, seat: int | None) -> None:
    """A scene in degrees needs those of its display: a seat's own, or with None the main screen."""
    if scene.layout != "degrees":
        return
    if seat is None:
        display, cure = file.screen, "[screen] width_cm and distance_cm"
    else:
        display = file.displays[seat]
        cure = f"seat {seat} display = {{ width_cm = …, distance_cm = … }}"
    if display.width_cm is None:
        raise InputError(f"a scene is in degrees, so give {cure}")


def phones_show(task: type[Task]) -> bool:
    """Whether people with phones watch the task there. Otherwise they look at the main screen."""
    return takes_only_answers(task) or defines(task, "scene_for")


def check_slide(slide: Slide, file: ExperimentFile, task: type[Task]) -> None:
    """Raises InputError if its mark is unknown, or somebody could not see what it has for them."""
    people, seats = file.people, range(len(file.seat_tables))
    if slide.mark and slide.mark not in task.events:
        cure = choices(slide.mark, task.events) if task.events else "add it to the task's events"
        raise InputError(f"a slide marks the unknown event {slide.mark!r}; {cure}")
    for seat in slide.for_seats.keys() - set(seats):
        raise InputError(f"a slide has a scene for seat {seat!r}; seats are 0 to {seats[-1]}")
    for seat, table in people.items():
        has_only_pads = (table.sham or table).phone and not phones_show(task)
        has_own = table.own_display is not None and not has_only_pads
        if seat in slide.for_seats and not has_own and (len(people) > 1 or has_only_pads):
            cure = "give the task a method scene_for" if has_only_pads else GIVE_A_DISPLAY
            raise InputError(f"a slide has a scene for seat {seat}, which cannot see it; {cure}")
        if scene := slide.scene_at(seat):
            check_measurements(scene, file, seat if has_own else None)


def check_displays(file: ExperimentFile, task: type[Task], people: Mapping[int, HumanSeat]) -> None:
    """On a screen that is shared, each option needs its own button, as nothing can be marked."""
    names = [page.name for page in (*file.before, *file.after) if page.name]
    for name in (name for name in names if names.count(name) > 1):
        raise PlaceError("before and after", f"two pages are named {name!r}; rename one")
    if file.payment and file.payment.per_point and not defines(task, "score"):
        raise PlaceError("payment.per_point", f"{file.task} has no method score(self, seat)")
    for seat in without_a_view(file):
        if defines(task, "scene_for"):
            raise PlaceError("seats", f"seat {seat} cannot see its own view; {GIVE_A_DISPLAY}")
        for part, pages in (("before", file.before), ("after", file.after)):
            for number, page in enumerate(pages):
                is_direct = 0 < len(page.options) + page.optional <= button_count(people[seat])
                if page.is_question and not (page.options and is_direct):
                    problem = f"seat {seat} cannot answer this on the shared screen"
                    raise PlaceError(f"{part}[{number}]", f"{problem}; {GIVE_A_DISPLAY}")
