"""A study file: one experiment, and the conditions under which groups play it."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from looprig.engine.task import MAX_SEATS, Settings
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema.study import AllocationTable
from looprig.experiment.schema.values import Name
from looprig.experiment.toml import read_toml
from looprig.experiment.validation import PlaceError, validate
from looprig.files import as_text

MOST_GROUPS = 999
_OWN_KEYS = ("study", "conditions")


class Condition(Settings):
    """`agents` of the people's seats are played by `agent`. `settings` override the file's."""

    agents: int = Field(default=0, ge=0, le=MAX_SEATS)
    agent: str | None = None
    parameters: dict[str, Any] = Field(default={})
    timing: str | dict[str, Any] | None = None
    settings: dict[str, Any] = Field(default={})


class _StudyTable(Settings):
    groups: int = Field(ge=1, le=MOST_GROUPS)
    folder: str = "data"
    sham: bool = True
    measure: str | None = None


class _StudyFile(Settings):
    study: _StudyTable
    conditions: dict[Name, Condition] = Field(min_length=1)


@dataclass(frozen=True)
class Group:
    """One group of a study, with all that the plan has drawn for it."""

    number: int
    condition: str
    seed: int
    agent_seats: tuple[int, ...]


@dataclass(frozen=True)
class Study:
    """`base` is the experiment with people in all their seats."""

    path: Path
    base: Experiment
    table: _StudyTable
    conditions: dict[str, Condition]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Reads and checks a study file, with each of its conditions."""
        document = read_toml(path)
        try:
            own = validate(
                _StudyFile, {key: document.pop(key) for key in _OWN_KEYS if key in document}
            )
        except PlaceError as error:
            raise InputError(f"{path}: {error}") from None
        base = Experiment.from_document(document, str(path), folder=path.parent)
        study = cls(path, base, own.study, own.conditions)
        for name, condition in own.conditions.items():
            if condition.agents > len(study.open_seats):
                raise InputError(
                    f"{path}: conditions.{name}.agents: people have {len(study.open_seats)} seats; "
                    "give every seat a controller, and the study will choose among them"
                )
        study.examples()
        return study

    def examples(self) -> list[Experiment]:
        """An experiment of each condition."""
        return [
            self.experiment(Group(1, name, 0, tuple(self.open_seats[: condition.agents])))
            for name, condition in self.conditions.items()
        ]

    @property
    def open_seats(self) -> list[int]:
        """The people's seats that agents may take, which are all but the sham ones."""
        return [
            number for number, seat in self.base.people.items() if seat == self.base.seats[number]
        ]

    @property
    def name(self) -> str:
        """That of its file, without the ending."""
        return as_text(self.path.stem)

    @property
    def folder(self) -> Path:
        """Where its records go."""
        return self.path.parent / self.table.folder

    def file_of(self, group: int, number: int = 1) -> Path:
        """Where the record of a group's nth run goes."""
        return self.folder / f"{self.path.stem}-g{group:02}{f'-{number}' * (number > 1)}.mcap"

    def experiment(self, group: Group, take: int = 1) -> Experiment:
        """The experiment that a group plays, with its condition, seed and agents filled in."""
        condition = self.conditions[group.condition]
        document = copy.deepcopy(dict(self.base.written))
        allocation = AllocationTable(
            study=self.name,
            group=group.number,
            condition=group.condition,
            take=take,
            measure=self.table.measure,
            varies=sorted({key for other in self.conditions.values() for key in other.settings}),
        )
        agent = condition.agent or self.base.paradigm.first_agent or ""
        tables = [
            {**table, "count": 1}
            for table in document["seats"]
            for _ in range(table.get("count", 1))
        ]
        for number in self.base.people:
            table, code = tables[number], {"participant": allocation.code_of(number)}
            if number not in group.agent_seats:
                tables[number] = table | code
                continue
            table.pop("participant", None)
            person = {"sham": table, **code} if self.table.sham else {}
            model = condition.model_dump(include={"parameters", "timing"}, exclude_none=True)
            tables[number] = {"agent": agent, **model, **person}
        has_number = "participant" in self.base.paradigm.task.settings_type.model_fields
        settings = document.get("settings", {}) | condition.settings
        document |= {
            "seed": group.seed,
            "seats": tables,
            "settings": settings | ({"participant": group.number - 1} if has_number else {}),
            "allocation": allocation.model_dump(exclude_none=True),
        }
        origin = f"{self.path}, in the condition {group.condition}"
        return Experiment.from_document(document, origin, folder=self.path.parent)


def is_study(path: Path) -> bool:
    """Whether a TOML file is a study, and not a single experiment."""
    return any(key in read_toml(path) for key in _OWN_KEYS)
