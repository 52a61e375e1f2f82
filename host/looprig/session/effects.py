"""All that a session can ask of the world."""

from collections.abc import Mapping

from msgspec import Struct

from looprig.engine.inputs import Input
from looprig.experiment.places.seats import HumanSeat
from looprig.session.facts import Fact, Presence, Scored


class Tell(Struct, frozen=True):
    """Tell the operator."""

    text: str
    is_warning: bool = False


class Redraw(Struct, frozen=True):
    """What the participants should see may have changed."""


class Rebind(Struct, frozen=True):
    """People's seats now have these controllers."""

    controllers: Mapping[int, HumanSeat]


class Recode(Struct, frozen=True):
    """People's seats now have these codes."""

    codes: Mapping[int, str]


class Pour(Struct, frozen=True):
    """Open the valve once, and answer with Poured. Only a flush does not count towards the cap."""

    cause: str
    owed_since_ns: int
    is_flush: bool = False


class TryOutput(Struct, frozen=True):
    """Give one pulse, for the operator to see."""

    board: str
    output: str


class StopOutputs(Struct, frozen=True):
    """Withdraw the pulses that still wait, and open no valve again."""


Effect = (
    Fact
    | Presence
    | Scored
    | Input
    | Tell
    | Redraw
    | Rebind
    | Recode
    | Pour
    | TryOutput
    | StopOutputs
)
"""Facts, presence and scores are for the record, and inputs are for the engine."""
