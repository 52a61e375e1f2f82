"""Knows what each source holds down, so that nothing stays down when the source cannot let go."""

import math
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from looprig.core.cursor import Calibration
from looprig.engine.engine import Step
from looprig.engine.inputs import Edge, Gap, Input, Release, Samples
from looprig.engine.task import Task, heeds_releases
from looprig.session.memory import Memory
from looprig.session.sources import FORGETFUL, SPRINGING_BACK, Source, SourceKind, source_named

_AGENT = SourceKind.AGENT  # members of an enum are slow to look up
_PUSHED = 0.5  # of a stick's full deflection


class Grip(Struct, frozen=True):
    """A button that is down, or a stick that may be off the middle."""

    seat: int
    control: str
    source: Source


class HeldControls:
    """Follows the engine's steps."""

    def __init__(self, task: type[Task[Any, Any]]) -> None:
        self.grips: dict[Grip, bool] = {}  # and whether the task has seen it
        self._stick, self._is_four_way = task.stick, task.is_four_way
        self._heeds_releases = heeds_releases(task)

    def follow(self, step: Step) -> Sequence[Release]:
        """Releases what was let go too late or in a pause, or whose release may be lost."""
        input = step.input
        if not isinstance(input, (Edge, Samples)):
            return self._release_lost(input) if isinstance(input, Gap) else ()
        grip = Grip(input.seat, input.control, source_named(input.source))
        if isinstance(input, Samples):
            # In a four-way task a stick gives a direction, which must not outlast its source.
            if not step.late and (self._is_four_way or grip.source.kind in SPRINGING_BACK):
                self.grips[grip] = True
            elif step.late and grip in self.grips and _ends_in_the_middle(input):
                return [self._release(grip, None)]
        elif not input.value:
            if self.grips.pop(grip, False) and step.late and self._heeds_releases:
                return [Release(input.seat, input.control, input.source)]
        elif self._heeds_releases or grip.source.kind is not _AGENT:  # which only taps
            self.grips[grip] = self.grips.get(grip, False) or not step.late
        return ()

    def release_source(self, source: Source, since_ns: int) -> list[Release]:
        """A board will tell the true release when it is back. Of a page, only this one is known."""
        unheard_since_ns = since_ns if source.kind in FORGETFUL else None
        return [
            self._release(grip, None if grip.control == self._stick else unheard_since_ns)
            for grip in list(self.grips)
            if grip.source == source
        ]

    def release_seat(self, seat: int) -> list[Release]:
        """For when the seat changes hands."""
        return [self._release(grip, None) for grip in list(self.grips) if grip.seat == seat]

    def _release_lost(self, gap: Gap) -> list[Release]:
        """These gaps can swallow a release while their source stays connected."""
        if gap.cause not in ("overrun", "overflow", "muted") or gap.stream == "samples":
            return []
        grips = [grip for grip in self.grips if str(grip.source) == gap.source]
        if gap.cause == "muted":
            grips = [grip for grip in grips if (grip.seat, grip.control) == gap.button]
        return [self._release(grip, gap.from_ns) for grip in grips if grip.control != self._stick]

    def _release(self, grip: Grip, unheard_since_ns: int | None) -> Release:
        del self.grips[grip]
        return Release(grip.seat, grip.control, str(grip.source), unheard_since_ns)


def _ends_in_the_middle(samples: Samples) -> bool:
    """Only a board goes on sending while its stick is still."""
    is_board = source_named(samples.source).kind is SourceKind.BOARD
    return not is_board and not any(Calibration().deflections(samples.x, samples.y)[-1])


def persons_press(input: Input, memory: Memory) -> Edge | Samples | None:
    """The input, if somebody pressed a button or pushed the stick of their seat's controller."""
    if not isinstance(input, Edge | Samples):
        return None
    controller = memory.controllers.get(input.seat)
    if controller is None or controller.source != input.source:
        return None
    if isinstance(input, Edge):
        return input if input.value else None
    deflections = Calibration().deflections(input.x, input.y)
    return input if any(math.hypot(*point) > _PUSHED for point in deflections) else None
