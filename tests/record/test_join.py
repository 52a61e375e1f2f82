"""A resumed session is joined with its times in order, and with each key once."""

from pathlib import Path

import pandas as pd
import pytest

from looprig.record.format.entries import Attached
from looprig.session.facts import Answer
from looprig.wire.clock import Precision
from tests.support.experiments import game, phones
from tests.support.staged import Staged


@pytest.mark.parametrize("later_s", [600, -3600], ids=["ten minutes later", "the clock set back"])
def test_joined_session_is_in_order_and_has_each_key_once(cli, later_s):
    Path("d").mkdir()
    text, before = game(phones("A"), agents=7, trials_per_batch=3), None
    for name, trials in (("c", 2), ("b", 4), ("a", None)):
        unix_ns = before and before.header.started_unix_ns + later_s * 10**9
        before = Staged(Path(f"d/{name}.mcap"), text, before and before.path, unix_ns)
        before.write(Attached(before.now_ns, "page", 0, Precision(1), {"browser": name}))
        before.write(Answer(before.now_ns, 0, "Fun?", name, 1))
        before.start().play(trials=trials).end()
    told = cli("export", "d", "--to", "t").err
    assert ("set back" in told) == (later_s < 0)

    trials, gaps = pd.read_csv("t/trials.csv"), pd.read_csv("t/gaps.csv")
    assert trials.attempt.tolist() == list(range(8))
    assert pd.Series(trials[["start_s", "end_s"]].values.ravel()).is_monotonic_increasing
    assert gaps.cause.tolist() == ["interrupted"] * 2
    assert gaps.from_s.tolist() == pytest.approx(
        trials.end_s[~trials.completed.astype(bool)].tolist()
    )
    assert (gaps.from_s < gaps.to_s).all()
    if later_s > 0:
        assert gaps.to_s.tolist() == pytest.approx([600, 1200], abs=30)
    directions = pd.read_csv("t/directions.csv")
    assert directions[["batch", "seat"]].values.tolist() == [
        [b, s] for b in (0, 1) for s in range(8)
    ]
    assert pd.read_csv("t/screens.csv").screen.tolist() == [0, 1, 2]
    assert pd.read_csv("t/closing_answers.csv").answer.tolist() == ["a"]
    assert pd.read_csv("t/participants.csv").participant.tolist() == ["A"]
