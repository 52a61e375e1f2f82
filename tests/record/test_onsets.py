import numpy as np
import pandas as pd
import pytest

from looprig.experiment.schema import PhotodiodeTable
from looprig.record.tables.onsets import add_onsets


@pytest.mark.parametrize(
    ("events_s", "lights_s", "expected_s"),
    [
        ([1, 1.06, 1.4], [1.03, 1.43], [1.03, np.nan, 1.43]),
        ([1, 1.3], [1.33], [np.nan, 1.33]),
        ([1], [0.5, 1.03, 1.2], [1.03]),
        ([1], [1.6], [np.nan]),
        ([], [1], []),
    ],
    ids=["a shared flash", "a missed flash", "stray light", "too late", "no event"],
)
def test_light_goes_to_the_event_that_caused_it(events_s, lights_s, expected_s):
    times = {"time_s": events_s, "applied_s": events_s}
    source = {"source": "board:left", "input": "photodiode", "value": 1}
    tables = {
        "events": pd.DataFrame({**times, "error_s": 0, "event": "cue", "attempt": 0}),
        "frames": pd.DataFrame({"time_s": [], "drawn_s": []}),
        "signals": pd.DataFrame({"time_s": lights_s, **source}),
    }
    events = add_onsets(tables, PhotodiodeTable(board="left", on=["cue"]))
    assert list(events.light_s) == pytest.approx(expected_s, nan_ok=True)
