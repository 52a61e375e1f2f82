"""An experiment file as a whole, and how its session is run."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from looprig.engine.task import MAX_SEATS, Settings
from looprig.experiment.schema.pages import ClosingTable, PageTable, PaymentTable
from looprig.experiment.schema.rig import (
    CodesTable,
    LslTable,
    MicrophoneTable,
    MqttTable,
    OutputTable,
    PhotodiodeTable,
    RewardTable,
    Sensor,
    WireTable,
    as_wire,
)
from looprig.experiment.schema.seats import BoardTable, ScreenTable, SeatDisplayTable, SeatTable
from looprig.experiment.schema.study import AllocationTable, ExclusionsTable, SubjectTable
from looprig.experiment.schema.values import MAX_SEED, Name, ShortText
from looprig.tables.labels import likeness

GROUND_RULES = ("late_after_s", "practice_trials", "limit_s")
"""The keys of [session] that decide what a task makes of its inputs."""


class SessionTable(Settings):
    """`[session]`: how the session begins, pauses and ends."""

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

    @property
    def stand_in_in_words(self) -> str:
        """Who stands in for a person, for a reader who may not have the task's code."""
        return self.stand_in or "the task's first agent"


class ExperimentFile(Settings):
    """A whole experiment file, as it is written."""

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
    wiring: dict[str, Annotated[WireTable | None, BeforeValidator(as_wire)]] = Field(
        default={}, max_length=1024
    )
    event_codes: CodesTable | None = None
    photodiode: PhotodiodeTable | None = None
    microphone: MicrophoneTable | None = None
    reward: RewardTable | None = None
    subjects: dict[ShortText, SubjectTable] = Field(default={}, max_length=10_000)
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
        """The photodiodes and microphones, of the main screen and of each seat's own display."""
        boards = {None: (self.patch.board, self.microphone and self.microphone.board)}
        of_seats = {
            seat: (display.photodiode, display.microphone)
            for seat, display in self.displays.items()
        }
        return [
            Sensor(input, board, seat)
            for seat, pair in (boards | of_seats).items()
            for input, board in zip(("photodiode", "microphone"), pair, strict=True)
            if board is not None
        ]

    def patch_at(self, seat: int | None) -> PhotodiodeTable | None:
        """That of a seat's display, or with None of the main screen, if it has a photodiode."""
        is_sensed = any(
            (sensor.input, sensor.seat) == ("photodiode", seat) for sensor in self.sensors
        )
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
        """The seats that have a person, by their numbers."""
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
        alike = (
            table for known, table in self.subjects.items() if likeness(known) == likeness(code)
        )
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
