"""The kinds of participants' pages, and what each may report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import GamepadSeat, KeySeat, MouseSeat, PhoneSeat
from looprig.session.sources import Source, SourceKind, source_named

Control = tuple[int, str, str]
"""A seat, its control, and the source."""


class PageKind(StrEnum):
    """A copy only shows. A display is a seat's own, as a phone is, but has no pads."""

    SCREEN = "screen"
    COPY = "copy"
    PHONE = "phone"
    DISPLAY = "display"


@dataclass(frozen=True)
class Role:
    """What a page may report. It knows its buttons by code, and its sticks by device.

    `devices` gives the source of each device. A seat's own page has that `seat`.
    """

    kind: PageKind
    buttons: Mapping[str, Control] = field(default_factory=dict)
    sticks: Mapping[str, Control] = field(default_factory=dict)
    devices: Mapping[str, Source] = field(default_factory=dict)
    seat: int | None = None

    @property
    def name(self) -> str:
        """As the console calls its page."""
        return self.kind if self.seat is None else str(*self.devices.values())


def screen_role(experiment: Experiment) -> Role:
    """The main screen reads the keyboard, the mouse and the gamepads."""
    task = experiment.paradigm.task
    buttons, sticks, devices = dict[str, Control](), dict[str, Control](), dict[str, Source]()
    for number, seat in experiment.people.items():
        if not isinstance(seat, KeySeat | MouseSeat | GamepadSeat):
            continue
        source = seat.source
        devices[source] = source_named(source)
        codes = seat.keys if isinstance(seat, KeySeat) else ()
        if isinstance(seat, GamepadSeat):
            codes = [f"{source}/{button}" for button in seat.buttons]
        for code, control in zip(codes, task.controls(), strict=False):
            buttons[code] = number, control, source
        if task.stick and not codes:
            sticks[source] = number, task.stick, source
    return Role(PageKind.SCREEN, buttons, sticks, devices)


def seat_roles(experiment: Experiment) -> dict[int, Role]:
    """Those of people's own pages, by seat."""
    task, roles = experiment.paradigm.task, dict[int, Role]()
    for number in experiment.file.displays:
        if not isinstance(seat := experiment.people[number], PhoneSeat):
            display = Source(SourceKind.DISPLAY, str(number))
            roles[number] = Role(PageKind.DISPLAY, devices={"touch": display}, seat=number)
            continue
        buttons = {control: (number, control, seat.source) for control in task.buttons}
        sticks = {"touch": (number, task.stick, seat.source)} if task.stick else {}
        devices = {"touch": source_named(seat.source)}
        roles[number] = Role(PageKind.PHONE, buttons, sticks, devices, number)
    return roles
