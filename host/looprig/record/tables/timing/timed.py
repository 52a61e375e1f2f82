"""Makes the tables of what was shown and heard, and adds response times to the others."""

from collections.abc import Mapping

import pandas as pd

from looprig.engine.inputs import Input
from looprig.record.format.entries import Header
from looprig.record.tables.timing.onsets import displays_of
from looprig.record.tables.timing.reports import MAIN, Reported
from looprig.record.tables.timing.responses import Responses, attempt_rows
from looprig.tables.columns import Table


def timed_tables(
    reported: Reported,
    tables: Mapping[str, pd.DataFrame],
    header: Header,
    trial_layout: Table,
    enders: Mapping[int, Input],
) -> dict[str, pd.DataFrame]:
    """Completes the trials, inputs and answers among `tables`, which must have their flags."""
    displays = displays_of(reported, tables["signals"], tables["screens"], header)
    responses, trials = Responses(displays, header.experiment, tables["pauses"]), tables["trials"]
    responses.time_trials(trials, trial_layout, enders)
    for name in ("inputs", "seat_answers"):
        responses.time_inputs(tables[name], trials)

    slides = _together([display.slides for display in displays.values()]).sort_index()
    sounds = _together([display.sounds for display in displays.values()]).sort_index()
    sounds["attempt"] = _attempts_of(sounds, slides, trials)
    of_displays = {"frames": reported.frames, "slides": slides, "sound_onsets": sounds}
    for table in of_displays.values():
        table["display"] = table["seat"].astype("Int64").mask(table["seat"] == MAIN)
    return of_displays | {"events": displays[responses.usual].events}


def _together(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([part for part in parts if len(part)] or parts[:1])


def _attempts_of(sounds: pd.DataFrame, slides: pd.DataFrame, trials: pd.DataFrame) -> pd.Series:
    """That of its slide, or else of the trial in which it began."""
    by_sequence = slides.drop_duplicates("sequence").set_index("sequence")["attempt"]
    trial = trials[["attempt", "end_s"]].reindex(attempt_rows(trials, sounds["onset_s"]))
    trial = trial.set_axis(sounds.index)
    by_time = trial["attempt"].where(sounds["onset_s"] <= trial["end_s"]).astype("Int64")
    return sounds["sequence"].map(by_sequence).astype("Int64").fillna(by_time)
