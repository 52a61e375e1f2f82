"""What a session writes into its record, beside the engine's steps."""

from typing import Literal

from looprig.engine.display.controls import Value
from looprig.engine.inputs import Tagged
from looprig.session.phases import Command, Phase

CONSENT = "consent"

Part = Literal["before", "after"]


class CommandGiven(Tagged, frozen=True, tag="order"):
    """A command of the operator's that was carried out."""

    time_ns: int
    command: Command
    seat: int | None = None
    text: str = ""


class Answer(Tagged, frozen=True):
    """A person's answer. Their last one to a question counts.

    `number` counts the closing questions from 1. The question of CONSENT has none.
    """

    time_ns: int
    seat: int
    question: str
    answer: str
    number: int | None = None

    @property
    def is_consent(self) -> bool:
        """A closing question may be worded "consent" too."""
        return self.number is None and self.question == CONSENT


class PageDone(Tagged, frozen=True, tag="page"):
    """A person has read a page, or answered it. `page` counts those of its part from 1."""

    time_ns: int
    seat: int
    part: Part
    page: int
    name: str | None
    text: str
    answer: Value | None


class Scored(Tagged, frozen=True, tag="score"):
    """A person's total so far. In a sham seat, it is the one that they have been shown."""

    time_ns: int
    seat: int
    score: float | None


class PhaseChange(Tagged, frozen=True, tag="phase"):
    """`question` is the number of a closing question. `reason` is that of a pause or the end."""

    time_ns: int
    phase: Phase
    question: int | None = None
    reason: str = ""


class Presence(Tagged, frozen=True):
    """A source's inputs began or ceased to flow."""

    time_ns: int
    source: str
    present: bool


Fact = CommandGiven | Answer | PageDone | PhaseChange
"""What a resumption takes over. Who is present, it has to find out anew."""
