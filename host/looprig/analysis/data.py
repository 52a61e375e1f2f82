"""What an analysis takes: the tables of one session, or of one person in a user's table."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from looprig.engine.task import Settings
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.schema.study import AllocationTable
from looprig.tables.columns import Table

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Data:
    """A user's table has no `experiment`. Its rows are in the `order` of those columns.

    `layout` declares the trials. `excluded` has for each the reason why it is left out, or "".
    `people` says who sat in each seat, where more is known than the seat.
    """

    name: str
    tables: Mapping[str, pd.DataFrame]
    experiment: ExperimentFile | None = None
    layout: Table = field(default_factory=lambda: Table("", ()))
    excluded: np.ndarray | None = None
    people: Mapping[int, str] = field(default_factory=dict)
    order: tuple[str, ...] = ()

    @property
    def trials(self) -> pd.DataFrame:
        """All trials, including excluded ones, which keep their place in the sequence."""
        return self.tables["trials"]

    @property
    def is_used(self) -> np.ndarray:
        """For each trial, whether the analysis uses it."""
        return np.ones(len(self.trials), bool) if self.excluded is None else self.excluded == ""

    @property
    def used_trials(self) -> pd.DataFrame:
        """The trials that are not excluded."""
        return self.trials[self.is_used]

    @property
    def design(self) -> ExperimentFile:
        """The experiment file. Only sessions have one; a user's table does not."""
        assert self.experiment, "a user's table has no experiment"
        return self.experiment

    @property
    def allocation(self) -> AllocationTable | None:
        """The session's study, group and condition, if it belongs to a study."""
        return self.experiment.allocation if self.experiment else None

    @property
    def person(self) -> str:
        """The player's code in a one-player task, or else the session's name."""
        return self.people.get(0, self.name)

    @property
    def unit(self) -> Hashable:
        """The same for sessions that are not independent: those of one group, or of one person."""
        if place := self.allocation:
            return place.study, place.group, place.condition
        is_known = (
            self.experiment and self.people and len(self.people) == len(self.experiment.people)
        )
        return frozenset(self.people.values()) if is_known else self.name

    def settings(self, kind: type[S]) -> S:
        """The task's settings, parsed as `kind`."""
        return kind.model_validate(self.design.settings, strict=False)

    def without_practice(self) -> Self:
        """The same data without the rows of practice trials."""
        is_practice = self.trials["practice"].to_numpy(bool)
        if not is_practice.any():
            return self
        tables = {
            name: table[~table["practice"]].reset_index(drop=True) if "practice" in table else table
            for name, table in self.tables.items()
        }
        excluded = None if self.excluded is None else self.excluded[~is_practice]
        return replace(self, tables=tables, excluded=excluded)
