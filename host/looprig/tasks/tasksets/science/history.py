"""One participant's trials over all their days, from sessions or from a table of their own."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from looprig.analysis.data import Data
from looprig.analysis.science import Reading
from looprig.analysis.trial_tables import by_participant
from looprig.core.tasksets import CHOICE_FIELDS, COLOURS, NONE, REGRESSORS, Mind
from looprig.engine.task import Settings
from looprig.errors import InputError
from looprig.tables.reader import MISSING, Table, read_table
from looprig.tasks.tasksets.rules import TaskSetsSettings

_OPTIONAL = ("participant", "day", "colour", "episode", "condition", "correct_button")


@dataclass(frozen=True)
class History:
    """`trials` has the task's columns and `sitting`, which counts the days. `choices` is the same
    as the core takes it. `answers` are a person's, from the closing test.
    """

    name: str
    trials: pd.DataFrame
    choices: np.ndarray
    is_person: bool = True
    answers: pd.DataFrame | None = None

    @classmethod
    def of(
        cls,
        name: str,
        trials: pd.DataFrame,
        is_person: bool = True,
        answers: pd.DataFrame | None = None,
    ) -> Self:
        """A model starts afresh on a new day, unless there are colours."""
        digits = trials.groupby("sitting")["digit"].rank(method="dense").to_numpy(int) - 1
        colours = pd.factorize(trials["colour"], sort=True)[0]
        if digits.max() > 2 or colours.max() >= COLOURS:
            raise InputError(
                f"{name}: a day can have 3 digits and there can be {COLOURS} colours; "
                "does the table need a column day?"
            )
        buttons, positive, correct, traps = (
            np.nan_to_num(trials[column].to_numpy(float, na_value=np.nan))
            for column in ("button", "outcome", "correct_button", "trap")
        )
        resets = (np.diff(trials["sitting"], prepend=-1) != 0) & (colours == NONE)
        columns = {"resets": resets, "digit": digits, "colour": colours, "button": buttons - 1}
        columns |= {"positive": positive, "correct": correct - 1, "trap": traps}
        choices = np.column_stack([columns[name] for name in CHOICE_FIELDS]).astype(np.int32)
        return cls(name, trials, choices, is_person, answers)

    def column(self, name: str) -> np.ndarray:
        """One field of `choices`, for every trial."""
        return self.choices[:, CHOICE_FIELDS.index(name)]

    @property
    def has_colours(self) -> bool:
        """Whether any trial has a colour."""
        return bool((self.column("colour") != NONE).any())

    @property
    def has_episodes(self) -> bool:
        """Whether every trial has its episode and correct button."""
        return bool(self.trials[["episode", "correct_button"]].notna().all(axis=None))

    def explained(self, model: str, parameters: Mapping[str, float]) -> pd.DataFrame:
        """For each trial: the model's chance of each button, and its regressors."""
        insights = Mind(model, parameters, len(self.choices)).insights(self.choices)
        columns = [*(f"chance_{button}" for button in range(1, 5)), *REGRESSORS]
        table = pd.DataFrame(np.reshape(insights, (len(self.choices), -1)), columns=columns)
        return table.astype(dict.fromkeys(REGRESSORS[4:], int))


def histories(sources: Sequence[Data]) -> list[History]:
    """One for each person. A model's days are joined by its number, unless one stands twice."""
    groups: dict[str, list[Data]] = defaultdict(list)
    for data in sources:
        groups[data.person if data.people else _numbered(data)].append(data)
    numbers = Counter(_numbered(group[0]) for group in groups.values())
    found: list[History] = []
    for person, group in groups.items():
        name = _numbered(group[0]) if numbers[_numbered(group[0])] == 1 else person
        days = [day for data in group for day in _days(data)]
        if len(set(days)) == len(days):
            found.append(_joined(name, sorted(group, key=_days)))
        elif any(map(_is_a_persons, group)):
            raise InputError(
                f"{name} has one day twice, among {', '.join(data.name for data in group)}; "
                "leave out a false start, or tell different people apart with --code SESSION=CODE"
            )
        else:
            found += [_joined(data.name, [data]) for data in group]
    return found


def has_no_press(data: Data) -> bool:
    """Whether no trial in use has a response."""
    return bool(data.used_trials["button"].isna().all())


def _numbered(data: Data) -> str:
    return (
        f"participant {data.settings(TaskSetsSettings).participant}"
        if data.experiment
        else data.name
    )


def _is_a_persons(data: Data) -> bool:
    return bool((data.tables["seats"]["kind"] == "human").any())


def _days(data: Data) -> list[int]:
    if has_no_press(data):
        raise InputError(f"{data.name}: has no press; leave it out")
    return data.used_trials["day"].unique().tolist()


def _joined(name: str, group: Sequence[Data]) -> History:
    """A trial that is left out keeps its place in its episode, but has no response."""
    parts = [data.trials.assign(source=n, is_used=data.is_used) for n, data in enumerate(group)]
    trials = pd.concat(parts, ignore_index=True)
    if not group[0].experiment:
        return History.of(name, trials.assign(sitting=trials.groupby("day").ngroup()))
    trials = trials[trials["completed"] & trials["digit"].notna()].reset_index(drop=True)
    for column in ("button", "correct", "outcome", "response_time_s"):
        trials[column] = trials[column].astype(float).where(trials["is_used"])
    trials["sitting"] = trials.groupby(["source", "day"]).ngroup()
    is_person = any(map(_is_a_persons, group))
    answers = pd.concat([data.tables["answers"] for data in group])
    return History.of(
        name, trials, is_person, answers[answers["kind"] == "human"] if is_person else None
    )


def read(path: Path, options: Settings) -> Reading:
    """Reads and checks a user's table of trials. Raises InputError."""
    table = read_table(path, ["trial", "digit", "button", "outcome"], _OPTIONAL)
    buttons = _among(table, "button", (1, 2, 3, 4), "use 1 to 4, and nothing for a missed trial")
    outcomes = _among(table, "outcome", (0, 1), "use 1 for positive feedback, and 0 for negative")
    for row in np.flatnonzero(np.isnan(outcomes) & ~np.isnan(buttons))[:1]:
        raise table.error(row, "outcome", "a press needs one")
    colours = [text.lower() for text in table.columns.get("colour", [])]
    correct = _among(table, "correct_button", (1, 2, 3, 4), "use 1 to 4")
    for row in np.flatnonzero(np.isnan(correct))[:1] if "correct_button" in table.columns else ():
        raise table.error(row, "correct_button", "fill it in on every row")
    columns = {
        "day": table.numbers("day") if "day" in table.columns else 1,
        "digit": table.numbers("digit"),
        "colour": [None if text in MISSING else text for text in colours] or None,
        "button": buttons,
        "outcome": outcomes,
        "episode": table.numbers("episode") if "episode" in table.columns else np.nan,
        "condition": [text.lower() for text in table.labels("condition")] or "all",
        "correct_button": correct,
        "trap": 0,
    }
    return Reading(by_participant(table, table.labels("participant"), "trial", columns, ["day"]))


def _among(table: Table, column: str, allowed: Sequence[int], cure: str) -> np.ndarray:
    if column not in table.columns:
        return np.full(len(table.lines), np.nan)
    values = np.array(table.numbers(column, may_lack=True))
    for row in np.flatnonzero(~np.isin(values, allowed) & ~np.isnan(values))[:1]:
        raise table.error(row, column, cure)
    return values
