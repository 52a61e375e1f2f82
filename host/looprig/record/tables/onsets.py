"""Finds when each of the task's events reached the screen: by the page's word, and by light."""

import numpy as np
import pandas as pd

from looprig.experiment.schema import PhotodiodeTable
from looprig.wire.description import PHOTODIODE

_LONGEST_LAG_S = 0.5
_FLASH_S = 0.125  # 100 ms of white, and the darkness that tells two flashes from flicker


def add_onsets(tables: dict[str, pd.DataFrame], photodiode: PhotodiodeTable | None) -> pd.DataFrame:
    events = tables["events"].astype({"attempt": "Int64"})
    applied_s = events.pop("applied_s").to_numpy(dtype=float)

    frames = tables["frames"].sort_values(["drawn_s", "time_s"])
    shown = np.searchsorted(frames["drawn_s"].to_numpy(dtype=float), applied_s)
    events["screen_s"] = _within_lag(np.append(frames["time_s"], np.nan)[shown], applied_s)

    events["light_s"] = np.nan
    if photodiode:
        signals = tables["signals"]
        is_ours = signals["source"] == f"board:{photodiode.board}"
        lit = signals[is_ours & (signals["input"] == PHOTODIODE) & (signals["value"] == 1)]
        is_marked = events["event"].isin(photodiode.on).to_numpy()
        events.loc[is_marked, "light_s"] = _lights(applied_s[is_marked], lit["time_s"].to_numpy())
    return events


def _lights(applied_s: np.ndarray, lit_s: np.ndarray) -> np.ndarray:
    """Each light belongs to the last event before it that found the patch dark."""
    starters = np.flatnonzero(np.diff(applied_s, prepend=-np.inf) >= _FLASH_S)
    owners = np.searchsorted(applied_s[starters], lit_s) - 1
    owners, first = np.unique(owners, return_index=True)
    onsets_s = np.full(len(applied_s), np.nan)
    onsets_s[starters[owners[owners >= 0]]] = lit_s[first[owners >= 0]]
    return _within_lag(onsets_s, applied_s)


def _within_lag(onsets_s: np.ndarray, applied_s: np.ndarray) -> np.ndarray:
    return np.where(onsets_s - applied_s <= _LONGEST_LAG_S, onsets_s, np.nan)
