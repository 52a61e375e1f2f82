"""An experiment that has been checked, with its seed drawn and every default filled in."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from looprig.agents.agent import Actor, AgentKind, Holds
from looprig.agents.moves import AGENT_CALIBRATION
from looprig.agents.paced import Mind, Pace, Paced, PacedKind, Rhythm
from looprig.agents.scheduler import Player
from looprig.core.cursor import Calibration
from looprig.engine.engine import Engine
from looprig.engine.inputs import Seating
from looprig.engine.stage import Files, Stage, to_ns
from looprig.engine.task import Settings
from looprig.errors import InputError
from looprig.experiment.archive import Archive
from looprig.experiment.fitted import with_fits
from looprig.experiment.own.own_code import is_own, use_folder
from looprig.experiment.own.policy import POLICY, PolicyParameters
from looprig.experiment.paradigm import Paradigm, find_paradigm
from looprig.experiment.places.displays import check_displays
from looprig.experiment.places.placement import Placement
from looprig.experiment.places.seating import agent_seat, resolve_seats
from looprig.experiment.places.seats import (
    AgentSeat,
    BoardSeat,
    GamepadSeat,
    HumanSeat,
    RemoteSeat,
    Seat,
)
from looprig.experiment.places.wiring import check_wiring, with_usual_wires
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.schema.rig import OutputTable
from looprig.experiment.studies.exclusions import check_exclusions
from looprig.experiment.texts import check_texts, words_of
from looprig.experiment.timed import with_timings
from looprig.experiment.toml import read_toml
from looprig.experiment.validation import PlaceError, validate
from looprig.languages.words import Words
from looprig.system.coroutines import finish


@dataclass(frozen=True)
class Experiment:
    """`origin` names it in messages. `stand_in` is the agent that takes over from a person.

    `folder` is where its file lies, and `written` is what that file says. Learners have `taken`
    some seats in an environment, and the file's agents neither play nor watch those.
    """

    origin: str
    file: ExperimentFile
    paradigm: Paradigm
    settings: Settings
    seats: tuple[Seat, ...]
    stand_in: AgentSeat | None
    seed: int
    folder: Path | None = None
    written: Mapping[str, Any] = field(default_factory=dict)
    taken: frozenset[int] = frozenset()

    @classmethod
    def read(cls, path: Path, placement: Placement | None = None) -> Self:
        """Reads and checks an experiment file. A lab's placement gives it its boards."""
        if "conditions" in (document := read_toml(path)):
            raise InputError(f"{path}: is a study, and this needs one experiment")
        try:
            document = placement.applied_to(document) if placement else document
        except PlaceError as error:
            raise InputError(f"{path}: {error}") from None
        experiment = cls.from_document(document, str(path), folder=path.parent)
        # Not in the schema, since a record must open whatever the date is.
        for code, subject in experiment.file.subjects.items():
            if subject.born and subject.born > date.today():
                raise InputError(f"{path}: subjects.{code}.born: {subject.born} is still to come")
        return experiment

    @classmethod
    def from_document(
        cls,
        document: dict[str, Any],
        origin: str,
        paradigm: Paradigm | None = None,
        folder: Path | None = None,
    ) -> Self:
        """Files and code that it names are in `folder`. Without one, none of them is loaded."""
        spelt_out = document
        if folder:
            spelt_out = with_fits(with_timings(document, origin, folder), origin, folder)
        try:
            file = validate(ExperimentFile, spelt_out)
            paradigm = paradigm or _find_paradigm(file.task, folder)
            settings = validate(paradigm.task.settings_type, file.settings, "settings", folder)
            paradigm = paradigm.with_settings(settings)
            file = with_usual_wires(file, paradigm)
            check_wiring(file, paradigm)
            check_exclusions(file.exclusions, paradigm)
            seats = resolve_seats(file, paradigm, folder)
            stand_in = _stand_in(file, paradigm, folder)
            check_displays(file, paradigm.task, _people_in(seats))
            if folder:  # a record's texts were right when it was made
                check_texts(file, paradigm)
        except PlaceError as error:
            raise InputError(f"{origin}: {error}") from None
        seed = secrets.randbits(32) if file.seed is None else file.seed
        return cls(origin, file, paradigm, settings, seats, stand_in, seed, folder, document)

    def document(self) -> dict[str, Any]:
        """An experiment file that means the same whatever becomes of the defaults."""
        document = self.file.as_document()
        document.update(seed=self.seed, settings=self.settings.model_dump(mode="json"))
        first = 0
        for table in document["seats"]:
            if isinstance(seat := self.seats[first], AgentSeat):
                table["parameters"] = seat.parameters.model_dump(mode="json")
            first += table["count"]
        return document

    @cached_property
    def people(self) -> dict[int, HumanSeat]:
        """Each person's controller by seat, the sham ones too."""
        return _people_in(self.seats)

    @cached_property
    def task_outputs(self) -> dict[str, OutputTable]:
        """Those that are wired, by the task's names."""
        outputs, wires = self.paradigm.task.outputs, self.file.wires
        return {name: wire.as_output for name, wire in wires.items() if name in outputs}

    @cached_property
    def all_outputs(self) -> list[OutputTable]:
        """The experiment file's own, and the task's."""
        return [*self.file.all_outputs, *self.task_outputs.values()]

    @cached_property
    def words(self) -> Words:
        """What participants read, in their language."""
        return words_of(self.file)

    @property
    def sources(self) -> dict[str, str]:
        """The code of the user's own task and agents, by file."""
        sources = dict(self.paradigm.sources)
        for seat in (*self.seats, self.stand_in):
            if isinstance(seat, AgentSeat) and isinstance(seat.kind, PacedKind):
                sources |= seat.kind.sources
        return sources

    @property
    def own_code(self) -> list[str]:
        """The names of the user's own task and agents."""
        agents = (
            seat.agent for seat in (*self.seats, self.stand_in) if isinstance(seat, AgentSeat)
        )
        names = self.file.task, *agents
        return [name for name in dict.fromkeys(names) if is_own(name)]

    @property
    def policy_files(self) -> list[str]:
        """The names of the trained policies that play, or stand in."""
        agents = (seat for seat in (*self.seats, self.stand_in) if isinstance(seat, AgentSeat))
        policies = (
            seat.parameters for seat in agents if isinstance(seat.parameters, PolicyParameters)
        )
        return sorted({policy.file for policy in policies})

    def check_policies(self) -> None:
        """Raises InputError for a trained policy that cannot play its seat."""
        if POLICY in self.models():
            self.minds(POLICY)

    def with_seed(self, seed: int) -> Self:
        """The same experiment with another seed."""
        return replace(self, seed=seed)

    def engine(self, files: Files | None = None) -> Engine:
        """By default, the task's `files` are those of the folder."""
        if self.folder and self.own_code:
            use_folder(self.folder)  # its functions may import more as they run
        table, task = self.file.session, self.paradigm.task
        files = files or Archive(self.folder)
        stage = Stage(
            len(self.seats),
            self.seed,
            task,
            files,
            self.words,
            table.practice_trials,
            table.limit_s,
        )
        return Engine(task, self.settings, stage, to_ns(table.late_after_s))

    def models(self) -> dict[str, dict[int, AgentSeat]]:
        """Each one's seats. The stand-in watches from every seat that it may have to take."""
        models: dict[str, dict[int, AgentSeat]] = defaultdict(dict)
        for number, seat in enumerate(self.seats):
            if number in self.taken:
                continue
            if isinstance(seat, AgentSeat):
                models[seat.agent][number] = seat
            if self.stand_in and (not isinstance(seat, AgentSeat) or seat.has_own_process):
                models[self.stand_in.agent].setdefault(number, self.stand_in)
        return models

    def minds(self, name: str) -> dict[int, Mind]:
        """New ones, for each seat of a user's agent or of the policies."""
        kind, parameters = self._model(name)
        assert isinstance(kind, PacedKind), "a record's experiment cannot be played"
        return kind.minds(self, parameters)

    def rhythms(self, name: str) -> dict[int, Rhythm]:
        """How often each of those is asked."""
        kind, parameters = self._model(name)
        assert isinstance(kind, PacedKind), "a record's experiment cannot be played"
        return {seat: kind.rhythm(own) for seat, own in parameters.items()}

    def players(
        self, run_apart: Callable[[str], Callable[[Holds], Actor[Any]]] | None = None
    ) -> list[Player]:
        """Through `run_apart`, users' agents and policies can run in another process."""
        players: list[Player] = []
        for name, seats in self.models().items():
            first = seats[min(seats)]
            if run_apart and first.has_own_process:
                create = run_apart(name)
            else:
                create = partial(self._actor, name)
            timings = {number: seat.timing for number, seat in seats.items() if seat.timing}
            players.append(Player(create, first.source, frozenset(seats), timings))
        return players

    def _actor(self, name: str, holds: Holds) -> Actor[Any]:
        kind, parameters = self._model(name)
        if isinstance(kind, AgentKind):
            return kind.create(parameters, self.settings, self.seed)
        return Paced(self.minds(name), Pace(self.rhythms(name), self.seed, holds), finish)

    def _model(self, name: str) -> tuple[AgentKind | PacedKind | None, dict[int, Settings]]:
        seats = self.models()[name]
        return seats[min(seats)].kind, {number: seat.parameters for number, seat in seats.items()}

    def seating(self, number: int, seat: Seat, calibration: Calibration | None = None) -> Seating:
        """The input that gives a seat to this player."""
        if isinstance(seat, AgentSeat | RemoteSeat):
            player, calibration = "agent", AGENT_CALIBRATION
        else:
            # What springs back never comes quite to the middle, and needs a dead zone.
            springs_back = isinstance(seat, BoardSeat | GamepadSeat)
            default = Calibration() if springs_back else Calibration(dead_zone=0)
            player, calibration = "human", calibration or default
        return Seating(
            number, player, seat.source, calibration if self.paradigm.task.stick else None
        )


def _people_in(seats: tuple[Seat, ...]) -> dict[int, HumanSeat]:
    held = (seat.sham if isinstance(seat, AgentSeat) else seat for seat in seats)
    return {number: seat for number, seat in enumerate(held) if isinstance(seat, HumanSeat)}


def _find_paradigm(task: str, folder: Path | None) -> Paradigm:
    try:
        return find_paradigm(task, folder)
    except InputError as error:
        raise PlaceError("task", str(error)) from None


def _stand_in(file: ExperimentFile, paradigm: Paradigm, folder: Path | None) -> AgentSeat | None:
    name = file.session.stand_in or paradigm.first_agent
    if name is not None:
        parameters = file.session.stand_in_parameters
        return agent_seat(name, parameters, "session.stand_in", paradigm, folder)
    if file.session.on_dropout == "agent":
        raise PlaceError("session.on_dropout", f'{file.task} has no agents; use "pause"')
    return None
