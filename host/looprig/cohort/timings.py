"""Takes the timing of a person's presses and answers from a session, for an agent to keep."""

from pathlib import Path

import numpy as np
import pandas as pd

from looprig.cohort.choices import Choices
from looprig.cohort.files import Files
from looprig.cohort.loading import load_member
from looprig.cohort.selection import Selection
from looprig.errors import InputError
from looprig.experiment.schema.seats import MOST_DELAYS, TimingTable
from looprig.record.tables.session import Session

_SAME_ONSET_S = 0.001


def timing_of(path: Path, seat: int | None) -> TimingTable:
    """`seat` may be None if one person played. Raises InputError if they have not agreed."""
    files = Files.find([path])
    if path.is_dir() or files.tables:
        raise InputError(f"{path}: is no session file; name one")
    selection = Selection.of(files, Choices())
    if not selection.members:
        raise InputError(f"{path}: {selection.left_out[0].why}")
    (member,) = selection.members
    people = member.seats_of_people
    if member.is_simulated or not people:
        raise InputError(f"{path}: no person has played in it")
    if seat is None and len(people) == 1:
        (seat,) = people
    if seat not in people:
        listed = ", ".join(map(str, people))
        raise InputError(f"{path}: say with --seat whose timing to take; people sat in {listed}")
    if seat in member.withheld:
        raise InputError(f"{path}: the person in seat {seat} has not agreed to this use")
    moves = _moves_of(load_member(member), seat)
    if moves.empty:
        raise InputError(
            f"{path}: seat {seat} has no press or answer in a trial, but after a pause"
        )
    onsets_s = moves["time_s"] - moves["response_time_s"]
    is_first = ~(onsets_s.diff().abs() < _SAME_ONSET_S)
    return TimingTable(
        first_s=_thinned(moves["response_time_s"][is_first]),
        between_s=_thinned(moves["time_s"].diff()[~is_first]),
    )


def _moves_of(session: Session, seat: int) -> pd.DataFrame:
    """In order, without practice. Only a move after an onset, and no pause, has a response time."""
    inputs, columns = session.tables["inputs"], ["time_s", "response_time_s"]
    parts = (
        table[(table["seat"] == seat) & (table["kind"] == "human")][columns].astype(float)
        for table in (inputs[inputs["value"] == 1], session.tables["seat_answers"])
    )
    moves = pd.DataFrame(pd.concat(parts)).dropna().sort_values("time_s")
    practice = session.trials[session.trials["practice"]]
    for start_s, end_s in zip(practice["start_s"], practice["end_s"], strict=True):
        moves = moves[~moves["time_s"].between(start_s, end_s)]
    return moves[moves["response_time_s"] >= 0].reset_index(drop=True)


def _thinned(delays_s: pd.Series) -> list[float]:
    """Sorted, so that their order tells nothing. Of too many, evenly spaced quantiles are kept."""
    if delays_s.empty:
        return []
    shares = np.linspace(0, 1, min(len(delays_s), MOST_DELAYS))
    return np.quantile(delays_s, shares).round(4).tolist()
