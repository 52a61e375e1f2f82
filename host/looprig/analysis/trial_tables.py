"""Splits a user's table of trials into each participant's data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from looprig.analysis.data import Data
from looprig.errors import InputError
from looprig.files import as_text
from looprig.tables.reader import Table


def by_participant(
    table: Table,
    participants: str | Sequence[str],
    trial_column: str,
    columns: Mapping[str, Any],
    within: Sequence[str] = (),
) -> list[Data]:
    """Each one's rows come in the order of the columns `within`, and then of their trials.

    A table without `trial_column` is in order as it stands. One without `participants` is that of
    one person, who goes by the file's name.
    """
    if not table.lines:
        raise InputError(f"{table.path}: has no rows below its header")
    has_trials = trial_column in table.columns
    trials = table.numbers(trial_column) if has_trials else np.arange(len(table.lines))
    rows = pd.DataFrame(
        {"participant": participants or as_text(table.path.stem), "trial": trials, **columns}
    )
    for row in np.flatnonzero(rows.duplicated(["participant", *within, "trial"]))[:1]:
        cure = "it stands twice for one participant; number them through"
        raise table.error(row, trial_column, cure)
    ordered = rows.sort_values("trial").groupby(["participant", *within])["trial"]
    for row in ordered.diff().loc[lambda steps: steps.notna() & (steps != 1)].index[:1]:
        cure = "the one before it is missing; keep every row, if need be without a response"
        raise table.error(row, trial_column, cure)
    return [
        Data(
            str(name),
            {"trials": own.sort_values([*within, "trial"], ignore_index=True)},
            people={0: str(name)} if participants else {},
            order=(*within, "trial"),
        )
        for name, own in rows.groupby("participant", sort=False)
    ]
