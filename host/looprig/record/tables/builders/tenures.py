"""Follows who holds each seat, and so whose a row is and when a source mattered."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from looprig.engine.inputs import Kind, kind_of
from looprig.experiment.schema.file import ExperimentFile
from looprig.record.tables.frames import column_of, frame_of, values_of
from looprig.tables import catalogue

_OF_EVERYONE = ("host", "record", "screen")


@dataclass
class _Tenure:
    """`first_position` is that of the entry with which it began."""

    seat: int
    source: str
    from_s: float
    first_position: int
    to_s: float | None = None


class Tenures:
    """Each stretch in which one source held one seat."""

    def __init__(self, experiment: ExperimentFile) -> None:
        self._all: list[_Tenure] = []
        self._current: dict[int, _Tenure] = {}
        self._planned: list[Kind] = [
            "agent" if table.agent or table.remote else "human" for table in experiment.seat_tables
        ]
        self._always_needed = {
            *_OF_EVERYONE,
            *(f"board:{board}" for board in experiment.wired_boards),
        }
        self._always_needed |= {f"display:{seat}" for seat in experiment.human_players}

    def is_held_by(self, seat: int, source: str) -> bool:
        """Whether this source holds the seat now."""
        return seat in self._current and self._current[seat].source == source

    def begin(self, seat: int, source: str, time_s: float, position: int) -> None:
        """Gives a seat to a source, which ends the tenure before."""
        if seat in self._current:
            self._current[seat].to_s = time_s
        self._current[seat] = _Tenure(seat, source, time_s, position)
        self._all.append(self._current[seat])

    def table(self, end_s: float) -> pd.DataFrame:
        """The table `seats`. Tenures that are still open end at `end_s`."""
        rows = (
            (
                tenure.seat,
                tenure.from_s,
                end_s if tenure.to_s is None else tenure.to_s,
                kind_of(tenure.source),
                tenure.source,
            )
            for tenure in self._all
        )
        return frame_of(catalogue.TABLES["seats"], rows)

    def kinds(self, seats: pd.Series | None, positions: np.ndarray) -> pd.Series:
        """Who held each of these seats at its position in the record.

        It is missing for what is no seat's number. Without `seats`, all are seat 0.
        """
        numbers = np.zeros(len(positions), np.int8) if seats is None else _whole_numbers(seats)
        names, codes = ["human", "agent", None], np.full(len(positions), 2, np.uint8)
        for seat, planned in enumerate(self._planned):
            own, rows = [tenure for tenure in self._all if tenure.seat == seat], numbers == seat
            codes[rows] = names.index(planned)
            for tenure in own:
                codes[rows & (positions >= tenure.first_position)] = names.index(
                    kind_of(tenure.source)
                )
        if (codes == 2).all():
            return column_of([None] * len(codes), "text")
        return pd.Series(column_of(names, "text").array[codes], copy=False)

    def while_needed(self, spans: pd.DataFrame) -> pd.DataFrame:
        """The parts of these gaps or absences in which their source held a seat, or had a job."""
        parts: list[tuple[float, float]] = []
        ends_s = spans["to_s"].fillna(np.inf)
        for source, from_s, to_s in zip(spans["source"], spans["from_s"], ends_s, strict=True):
            if source in self._always_needed:
                parts.append((from_s, to_s))
                continue
            for tenure in self._all:
                held_until_s = np.inf if tenure.to_s is None else tenure.to_s
                if tenure.source == source and from_s <= held_until_s and to_s >= tenure.from_s:
                    parts.append((max(from_s, tenure.from_s), min(to_s, held_until_s)))
        return pd.DataFrame(parts, columns=["from_s", "to_s"], dtype=float)


def _whole_numbers(column: pd.Series) -> np.ndarray:
    """With -1 for all else."""
    if column.dtype == np.int64:
        return column.to_numpy()
    return np.array(
        [value if type(value) is int and abs(value) < 2**31 else -1 for value in values_of(column)]
    )
