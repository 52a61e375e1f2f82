"""All that a session can be told."""

from msgspec import Struct

from looprig.core.cursor import Calibration
from looprig.engine.display.controls import Value
from looprig.engine.engine import Step
from looprig.session.facts import CommandGiven
from looprig.session.phases import End
from looprig.session.sources import Source


class Opened(Struct, frozen=True):
    """Everything has been started, so the task may be."""


class Woken(Struct, frozen=True):
    """Time has passed."""


class Stepped(Struct, frozen=True):
    """The engine has taken a step. The other fields say how the task stands after it."""

    step: Step
    is_practice: bool
    can_skip: bool
    is_finished: bool


class Arrived(Struct, frozen=True):
    """A source is connected. A board also tells its buttons, and whether its stick is sampled.

    Its `outputs` are those that the operator may try.
    """

    source: Source
    calibration: Calibration | None = None
    buttons: tuple[str, ...] = ()
    has_stick: bool = False
    outputs: tuple[str, ...] = ()


class Left(Struct, frozen=True):
    """A source is lost, or has failed to come. All that it did before `since_ns` has arrived.

    If it `said_goodbye`, it did nothing after that either.
    """

    source: Source
    trouble: str
    since_ns: int
    said_goodbye: bool = False


class Responded(Struct, frozen=True):
    """A person has used one of the session's own controls, and not one of the task's."""

    seat: int
    name: str
    value: Value


class Halted(Struct, frozen=True):
    """Something other than the task or the operator ends the task. A failure has a `reason`."""

    end: End
    reason: str = ""


class Poured(Struct, frozen=True):
    """The valve has dealt with the last Pour."""

    was_given: bool


class Counted(Struct, frozen=True):
    """The ledger says how much liquid the subject has had today."""

    given_ml: float


SessionEvent = (
    Opened | Woken | Stepped | CommandGiven | Arrived | Left | Responded | Halted | Poured | Counted
)
