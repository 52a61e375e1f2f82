"""One person's reaches, from a session or from a table of their own."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field

from looprig.analysis.data import Data
from looprig.analysis.science import Reading
from looprig.analysis.trial_tables import by_participant
from looprig.engine.task import Settings
from looprig.errors import InputError
from looprig.tables.reader import Table, read_table
from looprig.tasks.rotation.rules import RotationSettings
from looprig.tasks.rotation.schedule import BACKWARD, CYCLE, FORWARD, run_starts


class TableOptions(Settings):
    """The options for reading a user's table of reaches."""

    participant_column: str | None = Field(
        default=None, description="By default participant; without that, the table is one person's."
    )
    trial_column: str | None = Field(default=None, description="By default trial.")
    rotation_column: str = Field(default="rotation", description="Of the cursor, in degrees.")
    response_column: str = Field(default="response", description="The hand's angle, in degrees.")
    wide: bool = Field(default=False, description="Each other column is one person's responses.")
    ignore_columns: str = Field(default="", description="With --wide: those that are not, as A,B.")
    flip_rotation: bool = Field(
        default=False, description="The rotation column holds the hand angle that hits."
    )
    clamp_code: float | None = Field(
        default=None, description="A rotation that stands for an error clamp, as an empty one does."
    )


@dataclass(frozen=True)
class Reaches:
    """An entry for each trial, in degrees. NaN is a clamp, or a missing response."""

    name: str
    solutions: np.ndarray
    responses: np.ndarray

    @classmethod
    def of(cls, data: Data) -> Self:
        """A trial that is left out, or that the record lacks, keeps its place with no response."""
        if data.experiment:
            numbers, used = data.trials["trial"].dropna(), data.used_trials
            solutions = np.array(data.settings(RotationSettings).solutions())
            responses = np.full(len(solutions), np.nan)
            responses[used["trial"].to_numpy(int)] = used["response"].to_numpy(float)
            played = slice(int(numbers.min()), int(numbers.max()) + 1)
            solutions, responses = solutions[played], responses[played]
        else:
            solutions = 0 - data.trials["rotation"].to_numpy(float)
            responses = data.trials["response"].to_numpy(float)
        if np.isnan(responses).all():
            raise InputError(f"{data.name}: has no response; leave it out")
        return cls(data.name, solutions, responses)

    @cached_property
    def starts(self) -> tuple[list[int], list[int]]:
        """Of the forward runs, and of the backward ones."""
        solutions = self.solutions.tolist()
        return list(run_starts(solutions, FORWARD)), list(run_starts(solutions, BACKWARD))

    @property
    def cycle_trials(self) -> slice:
        """The trials from the first run to the end of the last half cycle."""
        starts = self.starts[0] + self.starts[1]
        return slice(min(starts), max(starts) + len(CYCLE) // 2)

    @property
    def baseline(self) -> np.ndarray:
        """The responses before the first rotation, or before the first run."""
        rotated = np.flatnonzero(np.nan_to_num(self.solutions))
        end = min([*rotated[:1], *self.starts[0], *self.starts[1], len(self.responses)])
        return self.responses[:end][~np.isnan(self.responses[:end])]

    def runs(self, responses: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """A row of responses for each complete run: the forward ones, and the backward ones."""
        responses = self.responses if responses is None else responses
        forward, backward = (
            responses[np.array(starts, int)[:, None] + np.arange(len(FORWARD))]
            for starts in self.starts
        )
        return forward[~np.isnan(forward).any(1)], backward[~np.isnan(backward).any(1)]


def read(path: Path, options: TableOptions) -> Reading:
    """Reads a user's table of reaches, long or wide. Raises InputError."""
    person, trial = options.participant_column or "participant", options.trial_column or "trial"
    if options.wide:
        named = [options.rotation_column, *filter(None, [options.trial_column])]
        table = read_table(path, named, optional=[trial], takes_rest=True)
        rotations, ignored = _rotations(table, options), options.ignore_columns.lower().split(",")
        people = [name for name in table.rest if name.lower() not in map(str.strip, ignored)]
        for name in (name for name in people if _counts(table, name)):
            raise InputError(
                f"{path}: {name} is no person's responses; add --ignore-columns {name}"
            )
        return Reading(
            [
                data
                for name in people
                for data in by_participant(
                    table, name, trial, {"rotation": rotations, "response": _responses(table, name)}
                )
            ]
        )
    named = [trial, options.rotation_column, options.response_column]
    table = read_table(path, [*filter(None, [options.participant_column]), *named], [person])
    columns = {
        "rotation": _rotations(table, options),
        "response": _responses(table, options.response_column),
    }
    return Reading(by_participant(table, table.labels(person), trial, columns))


def _counts(table: Table, column: str) -> bool:
    """Whether a column holds no responses: it has no digits, or counts trials or blocks."""
    cells = table.columns[column]
    if not any(re.search(r"\d", cell) for cell in cells):
        return True
    steps = np.diff([int(cell) for cell in cells]) if all(map(str.isdecimal, cells)) else [-1]
    return bool(np.isin(steps, (0, 1)).mean() > 0.9)


def _rotations(table: Table, options: TableOptions) -> np.ndarray:
    angles = np.array(table.numbers(options.rotation_column, may_lack=True))
    angles[angles == options.clamp_code] = np.nan
    for row in np.flatnonzero(np.abs(angles) > 180)[:1]:
        cure = f"use degrees from -180 to 180, or add --clamp-code {angles[row]:g} if it is a code"
        raise table.error(row, options.rotation_column, cure)
    return 0 - angles if options.flip_rotation else angles


def _responses(table: Table, column: str) -> np.ndarray:
    angles = np.array(table.numbers(column, may_lack=True))
    for row in np.flatnonzero(np.abs(angles) > 180)[:1]:
        raise table.error(row, column, "use degrees from -180 to 180, with 0 at the target")
    return angles
