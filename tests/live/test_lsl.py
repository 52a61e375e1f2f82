import json
import math
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import looprig
from looprig.bench.parts.peers import LSL_ON_LOOPBACK
from tests.support.processes import eventually

EXPERIMENT = """task = "rotation"
settings = { schedule = [{ rotation = 0, trials = 200 }], hold_s = 0.1, feedback_s = 0 }
seats = [{ lsl = "Arm", centre_cm = [40, 25] }]
[lsl]
markers = true
gaze = { stream = "Eyes", channels = [2, 3, 0], screen = [-1, 1, 1, -1] }
"""


def test_manipulandum_plays_gaze_is_recorded_and_markers_carry_their_times(lab):
    settings = lab.folder / lab.write("lsl_api.cfg", LSL_ON_LOOPBACK % os.getpid())
    confined = {"env": {**os.environ, "LSLAPICFG": str(settings)}}
    devices = lab.spawn(
        sys.executable, Path(__file__).parents[1] / "support/lsl_lab.py", **confined
    )
    session = lab.session(EXPERIMENT, "--headless", **confined)
    eventually(lambda: sum("trial_end" in line for line in devices.out) >= 3)
    eventually(lambda: looprig.load(lab.folder / "s.mcap").gaze.x_px.isna().nunique() == 2)
    devices.kill()
    session.says("lsl:Arm has dropped out")
    assert session.interrupt() == 0
    lab.run("replay", "s.mcap", "--verify")

    s = looprig.load(lab.folder / "s.mcap")
    assert s.trials.response.dropna().tolist() == pytest.approx(
        [math.degrees(0.3)] * s.trials.response.count(), abs=0.02
    )
    assert s.gaze.dropna()[["x_px", "y_px", "pupil"]].drop_duplicates().values.tolist() == [
        [1440, 810, 3.5]
    ]
    assert s.gaze.x_px.isna().any()
    starts = [it for it in map(json.loads, devices.out) if it["event"] == "trial_start"]
    errors_s = [
        (it["time_ns"] - s.header.started_ns) / 1e9 - s.trials.start_s[it["attempt"]]
        for it in starts
    ]
    assert np.median(np.abs(errors_s)) < 1e-4
