"""Cuts a session's play into ticks. Points are complex numbers, x + iy, in pixels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from looprig.analysis.data import Data
from looprig.errors import InputError
from looprig.tasks.neurongame.rules import GameSettings
from looprig.tasks.neurongame.score import LEAST_MOVE_PX, TICK_NS

BIN_S = TICK_NS / 1e9
_MOST_TICKS = 20_000_000


@dataclass(frozen=True)
class Play:
    """A session's usable trials and their presses, on a clock that runs only in those trials.

    `trials`: batch (numbered without holes), trial, from_s, length_s, start, target.
    `presses`, in order of time: row (of its trial), at_s (since that began), seat, step, is_human.
    The arrays have a column for each seat, and a row for each batch: a person held the seat in it
    if `is_human`, and a model if `is_agent`. `is_undisturbed` has a row for each trial: a person
    held the seat throughout it. `people` are the seats that were meant for people.
    """

    name: str
    trials: pd.DataFrame
    presses: pd.DataFrame
    slots: np.ndarray
    angles_rad: np.ndarray
    is_human: np.ndarray
    is_agent: np.ndarray
    is_undisturbed: np.ndarray
    people: list[int]
    step_px: float

    @classmethod
    def of(cls, data: Data) -> Self:
        """Extracts the play from a session. Raises InputError if no press counts."""
        pauses, kept = data.tables["pauses"], data.used_trials.reset_index(drop=True)
        moves = data.tables["presses"].merge(kept[["attempt"]].reset_index(names="row"))
        if moves.empty:
            raise InputError(f"{data.name}: no press moved the cursor in a trial that counts")
        began_s = _unpaused(kept["start_s"], pauses)
        length_s = _unpaused(kept["end_s"], pauses) - began_s
        batch, batches = pd.factorize(kept["batch"])
        start, target = _points(kept, "start_"), _points(kept, "target_")
        trials = pd.DataFrame(
            {"batch": batch, "trial": kept["trial"], "from_s": length_s.cumsum() - length_s}
            | {"length_s": length_s, "start": start, "target": target}
        )

        # Steps are found in the order applied, and then belong to the time when they were made.
        row, after = moves["row"].to_numpy(), _points(moves, "")
        before = np.where(np.diff(row, prepend=-1), start[row], np.roll(after, 1))
        at_s = np.clip(_unpaused(moves["time_s"], pauses) - began_s[row], 0, length_s[row])
        seats = moves["seat"].to_numpy()
        presses = pd.DataFrame(
            {"row": row, "at_s": at_s, "seat": seats, "step": after - before}
            | {"is_human": (moves["kind"] == "human").to_numpy()}
        ).sort_values(["row", "at_s"], kind="stable", ignore_index=True)

        dealt = data.tables["directions"].drop_duplicates(["batch", "seat"])
        dealt = dealt[dealt["batch"].isin(batches)]
        slots, angles_rad = (
            dealt.pivot(index="batch", columns="seat", values=name).loc[batches].to_numpy()
            for name in ("slot", "angle_rad")
        )
        by_person, by_model = (
            _held_by(kind, data.tables["seats"], kept, slots.shape[1])
            for kind in ("human", "agent")
        )
        is_human, is_agent = (
            pd.DataFrame(held).groupby(batch).any().to_numpy() for held in (by_person, by_model)
        )
        holders = is_human, is_agent | ~is_human, by_person & ~by_model
        people = sorted(data.design.human_players)
        step_px = data.settings(GameSettings).step_px
        return cls(data.name, trials, presses, slots, angles_rad, *holders, people, step_px)

    def shortest_gap_s(self) -> float:
        """Between two presses of any one player within a trial."""
        gaps_s = self.presses.groupby(["row", "seat"])["at_s"].diff()
        return float(gaps_s[gaps_s > 0].min())

    def tick_counts(self, bin_s: float) -> np.ndarray:
        """The number of ticks in each trial. Raises InputError if there are too many."""
        counts = np.maximum(1, np.ceil(self.trials["length_s"].to_numpy() / bin_s - 1e-6))
        if not counts.sum() <= _MOST_TICKS:
            raise InputError(
                f"{self.name}: bins of {1000 * bin_s:.3g} ms make over {_MOST_TICKS} ticks; "
                "use a wider --bin-ms"
            )
        return counts.astype(int)


class Ticks:
    """Arrays with an entry for each tick: `row`, `batch`, `cursor` before it, `move` and so on."""

    def __init__(self, play: Play, bin_s: float) -> None:
        self.play = play
        trials, presses, counts = play.trials, play.presses, play.tick_counts(bin_s)
        first = counts.cumsum() - counts
        self.row = np.repeat(np.arange(len(trials)), counts)
        self.batch = trials["batch"].to_numpy()[self.row]
        self.batch_starts = np.flatnonzero(np.diff(self.batch, prepend=-1))

        row = presses["row"].to_numpy()
        within = np.minimum(presses["at_s"].to_numpy() / bin_s + 1e-9, counts[row] - 1)
        self.press_tick = first[row] + within.astype(int)
        self.press_seat = presses["seat"].to_numpy()
        self.move = np.zeros(len(self.row), complex)
        np.add.at(self.move, self.press_tick, presses["step"].to_numpy())

        travelled = self.move.cumsum() - self.move
        self.cursor = (trials["start"].to_numpy() - travelled[first])[self.row] + travelled
        self.to_target = trials["target"].to_numpy()[self.row] - self.cursor
        self.is_moving = np.abs(self.move) > LEAST_MOVE_PX
        approach = np.abs(self.to_target) - np.abs(self.to_target - self.move)
        self.approach = np.where(self.is_moving, approach, 0)
        self.heading = np.exp(1j * np.angle(self.to_target))

    @cached_property
    def spikes(self) -> list[np.ndarray]:
        """For each seat, the ticks in which it pressed. Two presses in a tick are one spike."""
        by_seat = pd.Series(self.press_tick).groupby(self.press_seat).unique()
        seats = range(self.play.slots.shape[1])
        return [np.asarray(by_seat.get(seat, []), dtype=int) for seat in seats]

    def per_batch(self, values: np.ndarray) -> np.ndarray:
        """Sums a value for each tick within each batch."""
        return np.add.reduceat(values.astype(float), self.batch_starts)


def _points(table: pd.DataFrame, prefix: str) -> np.ndarray:
    return table[f"{prefix}x"].to_numpy(float) + 1j * table[f"{prefix}y"].to_numpy(float)


def _unpaused(times_s: pd.Series, pauses: pd.DataFrame) -> np.ndarray:
    times = times_s.to_numpy(float)
    if pauses.empty:
        return times
    edges_s = pauses[["from_s", "to_s"]].to_numpy(float)
    paused_s = np.diff(edges_s).cumsum()
    return times - np.interp(times, edges_s.ravel(), np.r_[0, np.repeat(paused_s, 2)[:-1]])


def _held_by(kind: str, tenures: pd.DataFrame, trials: pd.DataFrame, seats: int) -> np.ndarray:
    """Trial by seat: whether this kind of player held the seat at any time in the trial."""
    held = np.zeros((len(trials), seats), bool)
    own = tenures[tenures["kind"] == kind]
    for seat, from_s, to_s in zip(own["seat"], own["from_s"], own["to_s"], strict=True):
        held[:, seat] |= ((trials["start_s"] <= to_s) & (trials["end_s"] >= from_s)).to_numpy()
    return held
