"""What a session file holds. Each entry is one JSON message; docs/record.md describes them."""

from datetime import date
from typing import Any, Literal

from msgspec import field

from looprig.engine.engine import Step
from looprig.engine.inputs import Input, Stamp, Tagged
from looprig.experiment.archive import FileUsed
from looprig.experiment.schema.file import ExperimentFile
from looprig.record.format.lags import Lags
from looprig.session.facts import (
    Answer,
    CommandGiven,
    Fact,
    PageDone,
    PhaseChange,
    Presence,
    Scored,
)
from looprig.tables.columns import Table
from looprig.wire.clock import Exchange, Precision
from looprig.wire.news import Outcome

FORMAT = 2


class Header(Tagged, frozen=True):
    """`started_ns` and `started_unix_ns` are one instant, on the monotonic and the wall clock.

    `resumes` is the `started_unix_ns` of the session that this one continues. `sources` has the
    text of the user's own task and agents, by file. `redacted` are the seats taken out.
    `given_ml` is the liquid that its subject had been given before it. `tables` has the columns of
    the task's tables, and `declarations`, which format 1 lacks, says what they hold. `lags` are
    those that were stored for the rig.
    """

    format: int
    mode: Literal["live", "simulated"]
    started_ns: int
    started_unix_ns: int
    experiment: ExperimentFile
    rules_sha256: str
    tables: dict[str, list[str]]
    versions: dict[str, str]
    resumes: int | None = None
    sources: dict[str, str] = field(default_factory=dict)
    given_ml: float = 0
    redacted: list[int] = field(default_factory=list)
    declarations: dict[str, Table] = field(default_factory=dict)
    varying_settings: list[str] = field(default_factory=list)
    lags: Lags | None = None


class Past(Tagged, frozen=True):
    """An input of the session that this one resumes, on that session's clock."""

    applied_ns: int
    input: Input


class Recalled(Tagged, frozen=True):
    """A fact of the session that this one resumes, which still holds, on that session's clock."""

    fact: Fact


class Attached(Tagged, frozen=True):
    """A board or a page has answered. An epoch is one boot of a board, or one load of a page."""

    time_ns: int
    clock: str
    epoch: int
    precision: Precision
    description: dict[str, Any]


class Probe(Tagged, frozen=True):
    """All that happened on a board before `complete_ns` is in the entries before this one."""

    clock: str
    epoch: int
    exchange: Exchange
    complete_ns: int | None = None


class PulseAsked(Tagged, frozen=True, tag="command"):
    """What was asked of an output. Its outcome is unknown unless a Pulse with its ticket follows.

    `name` is the task's for that output. A pulse has the `value` 1, unless it is a code.
    Arming a valve takes `stock_ml` from the cap. What a reflex does has the ticket of its `arming`.
    """

    ticket: int
    time_ns: int
    source: str
    output: str
    event: str
    width_us: int
    ml: float | None
    name: str | None = None
    action: str = "pulse"
    value: float = 1
    arming: int | None = None
    stock_ml: float | None = None


class Pulse(Tagged, frozen=True):
    """What came of a command to an output."""

    ticket: int
    outcome: Outcome
    time_ns: int
    error_ns: int
    stamp: Stamp | None


class Refusals(Tagged, frozen=True):
    """How many of a remote seat's messages have moved nothing since the last count, by reason."""

    time_ns: int
    source: str
    counts: dict[str, int]


class Gaze(Tagged, frozen=True):
    """Samples of an eye tracker, in the scene's pixels. None is a blink or a lost eye."""

    time_ns: int
    offsets_ns: list[int]
    x_px: list[float | None]
    y_px: list[float | None]
    pupil: list[float | None]


class Described(Tagged, frozen=True):
    """What the ledger knows of the subject in a seat. The weight is the last that was entered."""

    time_ns: int
    seat: int
    species: str | None
    sex: str | None
    born: date | None
    age_days: int | None
    weight_g: float | None


class Ending(Tagged, frozen=True):
    """Only a session that was not cut short by a crash has one."""

    time_ns: int
    reason: str
    state: Any


class Damage(Tagged, frozen=True):
    """Bytes of the file that failed their checks, and how many entries they held, if known.

    With a `fault`, the bytes were intact, and the entry in them made no sense.
    """

    from_byte: int
    to_byte: int
    lost: int | None
    fault: str = ""


class Seal(Tagged, frozen=True):
    """The hash of all the entries before it."""

    sha256: str


Entry = (
    Header
    | Past
    | Step
    | Attached
    | Presence
    | Probe
    | PulseAsked
    | Pulse
    | CommandGiven
    | Answer
    | Refusals
    | Gaze
    | Ending
    | Damage
    | Seal
    | PhaseChange
    | Recalled
    | FileUsed
    | PageDone
    | Scored
    | Described
)


def time_of(entry: Entry) -> int | None:
    """When the host wrote it, on this session's clock, if the entry tells."""
    if type(entry) is Step:
        return entry.applied_ns
    if type(entry) is Probe:
        return entry.exchange.returned_ns
    return entry.time_ns if isinstance(entry, Attached | Ending) else None
