"""The keys of an experiment file, and the values that each one may have."""

import hashlib
import re
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from looprig.engine.controls import LONGEST_TEXT, MOST_OPTIONS
from looprig.engine.task import MAX_SEATS, ONE_OR_MORE, Settings
from looprig.tables.labels import likeness

MAX_SEED = 2**63 - 1

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
_Text = Annotated[str, Field(min_length=1, max_length=256)]
_Index = Annotated[int, Field(ge=0, le=1023)]
_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
_Channels = Annotated[list[_Index], Field(min_length=2)]
_Interval = Annotated[float, Field(ge=0.02, le=3600)]
_Millilitres = Annotated[float, Field(gt=0, le=100)]

TrialFlag = Literal[
    "unfinished", "gap", "stand_in", "skipped", "anticipated", "unseen", "debriefed",
    "paused", "dropout", "late_presses", "late_samples", "dropped_frames", "missed_outputs",
]  # fmt: skip


def _lowest_first(ends: list[float]) -> list[float]:
    if ends[0] > ends[1]:
        raise ValueError("give the lowest value first")
    return ends


_Range = Annotated[list[float], Field(min_length=2, max_length=2), AfterValidator(_lowest_first)]


class BoardTable(Settings):
    port: Annotated[str, Field(min_length=1)] | None = None
    id: Name | None = None
    spare: bool = False
    stick_hz: int = Field(default=1000, ge=1, le=1000)


_Centimetres = Annotated[float, Field(ge=1, le=10_000)]


class DisplayTable(Settings):
    """How wide a display's picture is, and how far from the eyes."""

    width_cm: _Centimetres | None = None
    distance_cm: _Centimetres | None = None

    @model_validator(mode="after")
    def _has_both_or_none(self) -> Self:
        if (self.width_cm is None) != (self.distance_cm is None):
            raise ValueError("give both width_cm and distance_cm")
        return self


class SeatDisplayTable(DisplayTable):
    """`photodiode` and `microphone` name the boards whose inputs time its light and its sound."""

    photodiode: str | None = None
    microphone: str | None = None


MOST_DELAYS = 1000
_Delays = Annotated[list[Annotated[float, Field(ge=0, le=86_400)]], Field(max_length=MOST_DELAYS)]


class TimingTable(Settings):
    """A person's delays from an onset to their first move, and from one move to the next."""

    first_s: Annotated[_Delays, Field(min_length=1)]
    between_s: _Delays = Field(default=[])

    @property
    def fingerprint(self) -> str:
        """Tells one person's timing from another's, and nothing of it."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]


class SeatTable(Settings):
    board: str | None = None
    button: Annotated[list[_Index], ONE_OR_MORE] = Field(default=[])
    key: Annotated[list[str], ONE_OR_MORE] = Field(default=[])
    mouse: bool = False
    gamepad: Annotated[int, Field(ge=0, le=15)] | None = None
    phone: bool = False
    lsl: _Text | None = None
    channels: _Channels = Field(default=[0, 1], max_length=2)
    centre_cm: list[_Coordinate] = Field(default=[0, 0], min_length=2, max_length=2)
    remote: bool = False
    display: bool | SeatDisplayTable = False
    agent: str | None = None
    parameters: dict[str, Any] = Field(default={})
    fit: str | None = None
    timing: TimingTable | None = None
    participant: _Text | None = None
    sham: "SeatTable | None" = None
    count: int = Field(default=1, ge=1, le=MAX_SEATS)

    @property
    def has_person(self) -> bool:
        """Somebody sits there, if only at a sham controller."""
        return self.sham is not None or not (self.agent or self.remote)

    @property
    def own_display(self) -> SeatDisplayTable | None:
        """That of the person: their phone, or a page beside their controller."""
        display = self.display or (self.sham and self.sham.display)
        if isinstance(display, SeatDisplayTable):
            return display
        return SeatDisplayTable() if display or (self.sham or self).phone else None

    def source(self, seat: int) -> str:
        """That of the person's controller."""
        table = self.sham or self
        sources = {
            f"board:{table.board}": table.board,
            "keyboard": table.key,
            "mouse": table.mouse,
            f"gamepad:{table.gamepad}": table.gamepad is not None,
            f"lsl:{table.lsl}": table.lsl,
        }
        return next((source for source, is_it in sources.items() if is_it), f"phone:{seat}")


GROUND_RULES = ("late_after_s", "practice_trials", "limit_s")
"""The keys of [session] that decide what a task makes of its inputs."""


class SessionTable(Settings):
    on_dropout: Literal["pause", "continue", "agent"] = "pause"
    stand_in: str | None = None
    stand_in_parameters: dict[str, Any] = Field(default={})
    late_after_s: float = Field(default=0.25, gt=0, le=60)
    lobby: bool = True
    start_when_ready: bool = False
    start_on: str | None = None
    start_at_edge: int = Field(default=1, ge=1, le=1000)
    practice_trials: int = Field(default=0, ge=0, le=10_000)
    limit_s: Annotated[float, Field(gt=0, le=7 * 86_400)] | None = None
    break_s: Annotated[float, Field(ge=0, le=3600)] | None = None

    @model_validator(mode="after")
    def _has_a_trigger_to_count(self) -> Self:
        if self.start_at_edge > 1 and not self.start_on:
            raise ValueError("start_at_edge counts the edges of start_on; add that")
        return self


class ScreenTable(DisplayTable):
    instructions: str = Field(default="", max_length=4000)
    noise: float = Field(default=0, ge=0, le=1)


class QuestionTable(Settings):
    text: Annotated[str, Field(min_length=1, max_length=500)]
    options: list[Annotated[str, Field(min_length=1, max_length=20)]] = Field(
        min_length=2, max_length=20
    )


class PageTable(Settings):
    """A page of instructions, or a question if it has `options`, a `scale` or is `typed`."""

    text: Annotated[str, Field(min_length=1, max_length=4000)]
    picture: _Text | None = None
    name: Name | None = None
    options: list[
        Annotated[str, Field(min_length=1, max_length=200)]
        | Annotated[int, Field(ge=-(10**9), le=10**9)]
    ] = Field(default=[], max_length=MOST_OPTIONS)
    scale: Annotated[list[int | float], Field(min_length=2, max_length=2)] | None = None
    step: Annotated[int | float, Field(gt=0)] | None = None
    ends: Annotated[list[_Text], Field(min_length=2, max_length=2)] | None = None
    typed: bool = False
    longest: int = Field(default=500, ge=1, le=LONGEST_TEXT)
    optional: bool = False

    @model_validator(mode="after")
    def _asks_in_one_way(self) -> Self:
        if bool(self.options) + bool(self.scale) + self.typed > 1:
            raise ValueError("a page has only one of options, scale and typed")
        if (self.step or self.ends) and not self.scale:
            raise ValueError("step and ends belong to a scale, such as scale = [1, 7]")
        if self.scale and not -1e9 <= self.scale[0] < self.scale[1] <= 1e9:
            raise ValueError("scale has the lowest value and then the highest, within a billion")
        if len(set(self.options)) < len(self.options):
            raise ValueError("two of its options are the same")
        return self

    @property
    def is_question(self) -> bool:
        return bool(self.options or self.scale or self.typed)


class PaymentTable(Settings):
    """A person gets `base`, and `per_point` times their score, but from `least` to `most`."""

    currency: str = Field(default="", max_length=16)
    base: float = Field(default=0, ge=0, le=1e9)
    per_point: float = Field(default=0, ge=0, le=1e9)
    least: float = Field(default=0, ge=0, le=1e9)
    most: Annotated[float, Field(ge=0, le=1e9)] | None = None

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.most is not None and self.most < self.least:
            raise ValueError("most is below least")
        return self


class ClosingTable(Settings):
    """`consent` is the wording of that question."""

    questions: list[QuestionTable] = Field(default=[], max_length=50)
    debriefing: str = Field(default="", max_length=4000)
    consent: str = Field(default="", max_length=500)
    option_s: float = Field(default=3, ge=0.1, le=60)


class AllocationTable(Settings):
    """Its place in a study, which fills this in. `take` counts the group's runs.

    `varies` are the settings that any of the study's conditions sets. Format 1 does not say.
    """

    study: str
    group: int = Field(ge=1)
    condition: str
    take: int = Field(default=1, ge=1)
    measure: str | None = None
    varies: list[str] | None = None

    def code_of(self, seat: int) -> str:
        """A later take may have other people, and so it has other codes."""
        take = f"t{self.take}" if self.take > 1 else ""
        return f"g{self.group:02}{take}s{seat}"


class ExclusionsTable(Settings):
    """What analyses are to leave out, stated beforehand.

    `trials` and `keep` add to the task's own reasons, and take from them. `within` has a range for
    columns of the trials. `least_trials` and the ranges of `measures` are for whole sessions.
    """

    trials: list[TrialFlag] = Field(default=[])
    keep: list[TrialFlag] = Field(default=[])
    within: dict[str, _Range] = Field(default={})
    least_trials: int = Field(default=0, ge=0)
    measures: dict[str, _Range] = Field(default={})


class GazeTable(Settings):
    """`channels` are x, y and perhaps the pupil. `screen` is its left, top, right and bottom."""

    stream: _Text
    channels: _Channels = Field(default=[0, 1, 2], max_length=3)
    screen: list[_Coordinate] = Field(default=[0, 0, 1, 1], min_length=4, max_length=4)

    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        if self.screen[0] == self.screen[2] or self.screen[1] == self.screen[3]:
            raise ValueError("screen must be left, top, right and bottom, which have to differ")
        return self


class LslTable(Settings):
    markers: bool = False
    presses: bool = False
    gaze: GazeTable | None = None


class MqttTable(Settings):
    events: bool = False


class OutputTable(Settings):
    """Pulses one output of a board, `on` events of the task or at random within `every_s`.

    `drop_ml` is what a pulse gives, if the output is a valve.
    """

    board: str
    output: str
    on: Annotated[list[str], ONE_OR_MORE] = Field(default=[])
    every_s: Annotated[list[_Interval], Field(min_length=2, max_length=2)] | None = None
    width_ms: Annotated[float, Field(ge=0.01, le=5000)] | None = None
    expires_ms: float = Field(default=50, ge=1, le=60_000)
    drop_ml: _Millilitres | None = None


class WireTable(Settings):
    """Where one of the task's names is, as BOARD.NAME. The other keys are as for [[outputs]]."""

    to: Annotated[str, Field(max_length=200)]
    width_ms: Annotated[float, Field(ge=0.01, le=5000)] | None = None
    expires_ms: float = Field(default=50, ge=1, le=60_000)
    drop_ml: _Millilitres | None = None

    @model_validator(mode="after")
    def _names_a_board(self) -> Self:
        if not (self.board and self.pin):
            raise ValueError(f'write BOARD.NAME, like "box.poke_left", and not {self.to!r}')
        return self

    @property
    def board(self) -> str:
        return self.to.partition(".")[0]

    @property
    def pin(self) -> str:
        """The board's name for it."""
        return self.to.partition(".")[2]

    @property
    def as_output(self) -> OutputTable:
        pulse = {"width_ms": self.width_ms, "expires_ms": self.expires_ms, "drop_ml": self.drop_ml}
        return OutputTable(board=self.board, output=self.pin, **pulse)


def _as_wire(value: object) -> object:
    """A text is short for its key `to`, and false for no wire at all."""
    if isinstance(value, str) or value is False:
        return None if value is False else {"to": value}
    return value


class CodesTable(WireTable):
    """The number that each of these events puts on one output."""

    events: dict[str, Annotated[int, Field(ge=1, le=255)]] = Field(min_length=1)


class RewardTable(Settings):
    """The cap on all valves, and with a `board`, the valve that gives the task's drops.

    `width_ms` is that of a drop, and by default the one that the valve was calibrated with.
    """

    board: str | None = None
    output: str = "valve"
    drop_ml: _Millilitres | None = None
    cap_ml: float = Field(gt=0, le=100_000)
    least_ml: float = Field(default=0, ge=0)
    width_ms: Annotated[float, Field(ge=0.01, le=5000)] | None = None

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.least_ml > self.cap_ml:
            raise ValueError("least_ml is above cap_ml; lower it")
        return self

    @property
    def valve(self) -> OutputTable | None:
        if self.board is None:
            return None
        return OutputTable(
            board=self.board, output=self.output, width_ms=self.width_ms, drop_ml=self.drop_ml
        )


def _latin(species: str) -> str:
    if not re.fullmatch(r"[A-Z][a-z]+( [a-z]+){1,2}", species):
        raise ValueError(f'write the Latin name, like "Mus musculus", and not {species!r}')
    return species


class SubjectTable(Settings):
    """The sexes are NWB's: female, male, unknown and other."""

    species: Annotated[_Text, AfterValidator(_latin)] | None = None
    sex: Literal["F", "M", "U", "O"] | None = None
    born: Annotated[date, Field(strict=False, ge=date(1900, 1, 1))] | None = None


class PhotodiodeTable(Settings):
    """`board` has the main screen's photodiode. The other keys are for those of seats too."""

    board: str | None = None
    on: Annotated[list[str], ONE_OR_MORE] = Field(default=["trial_start"], min_length=1)
    corner: Literal["top-left", "top-right", "bottom-left", "bottom-right"] = "bottom-right"
    size_px: int = Field(default=80, ge=1, le=4000)


class MicrophoneTable(Settings):
    board: str


class Sensor(NamedTuple):
    """A board's input that times the light or the sound of a seat's display, or of the main one."""

    input: Literal["photodiode", "microphone"]
    board: str
    seat: int | None


class ExperimentFile(Settings):
    task: str
    rig: Name = "rig"
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] | None = None
    language: str = "en"
    texts: dict[str, Annotated[str, Field(max_length=4000)]] = Field(default={}, max_length=2000)
    before: list[PageTable] = Field(default=[], max_length=300)
    after: list[PageTable] = Field(default=[], max_length=300)
    payment: PaymentTable | None = None
    settings: dict[str, Any] = Field(default={})
    session: SessionTable = SessionTable()
    screen: ScreenTable = ScreenTable()
    closing: ClosingTable = ClosingTable()
    allocation: AllocationTable | None = None
    exclusions: ExclusionsTable = ExclusionsTable()
    mqtt: MqttTable = MqttTable()
    lsl: LslTable = LslTable()
    boards: dict[Name, BoardTable] = Field(default={}, max_length=MAX_SEATS)
    outputs: list[OutputTable] = Field(default=[], max_length=256)
    wiring: dict[str, Annotated[WireTable | None, BeforeValidator(_as_wire)]] = Field(
        default={}, max_length=1024
    )
    event_codes: CodesTable | None = None
    photodiode: PhotodiodeTable | None = None
    microphone: MicrophoneTable | None = None
    reward: RewardTable | None = None
    subjects: dict[_Text, SubjectTable] = Field(default={}, max_length=10_000)
    seats: list[SeatTable] = Field(max_length=MAX_SEATS)

    @property
    def all_outputs(self) -> list[OutputTable]:
        """But for those of the task, which only it can tell from its other wires."""
        valve = self.reward and self.reward.valve
        codes = self.event_codes and self.event_codes.as_output
        return [*self.outputs, *filter(None, (valve, codes))]

    @property
    def wires(self) -> dict[str, WireTable]:
        """The wiring, without the names that are left unwired."""
        return {name: wire for name, wire in self.wiring.items() if wire}

    @property
    def patch(self) -> PhotodiodeTable:
        """Where and when a display with a photodiode flashes."""
        return self.photodiode or PhotodiodeTable()

    @property
    def sensors(self) -> list[Sensor]:
        boards = {None: (self.patch.board, self.microphone and self.microphone.board)}
        of_seats = {seat: (it.photodiode, it.microphone) for seat, it in self.displays.items()}
        return [
            Sensor(input, board, seat)
            for seat, pair in (boards | of_seats).items()
            for input, board in zip(("photodiode", "microphone"), pair, strict=True)
            if board is not None
        ]

    def patch_at(self, seat: int | None) -> PhotodiodeTable | None:
        """That of a seat's display, or with None of the main screen, if it has a photodiode."""
        is_sensed = any((it.input, it.seat) == ("photodiode", seat) for it in self.sensors)
        return self.patch if is_sensed else None

    @property
    def wired_boards(self) -> set[str]:
        """Those with an output or a sensor that the session uses."""
        tables = *self.all_outputs, *self.sensors, *self.wires.values()
        return {table.board for table in tables}

    @property
    def seat_tables(self) -> list[SeatTable]:
        """One for each seat."""
        return [table for table in self.seats for _ in range(table.count)]

    @property
    def people(self) -> dict[int, SeatTable]:
        return {seat: table for seat, table in enumerate(self.seat_tables) if table.has_person}

    @property
    def displays(self) -> dict[int, SeatDisplayTable]:
        """Those that people have to themselves, by seat."""
        own = {seat: table.own_display for seat, table in self.people.items()}
        return {seat: display for seat, display in own.items() if display}

    @property
    def human_players(self) -> set[int]:
        """The seats of the people who really play, and so are at no sham controller."""
        return {seat for seat, table in self.people.items() if not table.sham}

    @property
    def codes(self) -> dict[int, str]:
        """The participants' codes that it gives, by seat."""
        return {seat: table.participant for seat, table in self.people.items() if table.participant}

    def subject(self, code: str) -> SubjectTable | None:
        """What [subjects] says of this code, or of one that is much like it."""
        alike = (it for known, it in self.subjects.items() if likeness(known) == likeness(code))
        return self.subjects.get(code) or next(alike, None)

    def as_written(self) -> dict[str, Any]:
        """As a document with just the keys that it was made of."""
        return self.as_document(exclude_unset=True)

    def as_document(self, exclude_unset: bool = False) -> dict[str, Any]:
        """As TOML could have it, and so without None."""
        document = self.model_dump(mode="json", exclude_unset=exclude_unset, exclude_none=True)
        if self.wiring:
            document["wiring"] = {
                name: document["wiring"].get(name) or False for name in self.wiring
            }
        return document
