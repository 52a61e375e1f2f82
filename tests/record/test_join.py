"""A resumed session is joined with its times in order, and with each key once."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from looprig.record.format.entries import Attached, Described, Pulse, PulseAsked
from looprig.session.facts import Answer
from looprig.wire.clock import Precision
from tests.support.commands import rows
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


@pytest.mark.parametrize(
    ("typed", "stated", "expected"),
    [
        (None, "M01", [("Mus musculus", "F", "24.3")]),
        (None, "r3", [("Rattus norvegicus", "", "")]),
        (None, "nobody", []),
        ("m2", None, [("", "M", "")]),
        ("m2", "m1", [("Mus musculus", "F", "24.3")]),
    ],
)
def test_facts_are_those_of_the_subject_whose_code_holds(cli, typed, stated, expected):
    Path("d").mkdir()
    text = game(phones("m1"), agents=7, more='[subjects.r3]\nspecies = "Rattus norvegicus"\n')
    first = Staged(Path("d/a.mcap"), text)
    first.write(Described(first.now_ns, 0, "Mus musculus", "F", None, 90, 24.3))
    second = Staged(Path("d/b.mcap"), text, first.start().play(trials=1).end())
    if typed:
        second.command("code", 0, typed)
        second.write(Described(second.now_ns, 0, None, "M", None, None, None))
    second.start().end()
    cli("export", "d", "--to", "t", *(["--code", f"a={stated}"] if stated else []))
    facts = rows("t/subject_facts.csv") if Path("t/subject_facts.csv").exists() else []
    assert [(it["species"], it["sex"], it["weight_g"]) for it in facts] == expected


def test_resumed_file_is_aligned_to_the_clock_of_the_folders_export(cli):
    Path("d").mkdir()
    text, part = game(phones("A"), agents=7), None
    for name in "abc":
        unix_ns = part and part.header.started_unix_ns + 27 * 10**9
        part = Staged(Path(f"d/{name}.mcap"), text, part and part.path, unix_ns).start()
        pulses_s = np.cumsum(np.random.default_rng(ord(name)).uniform(0.1, 0.4, 12))
        for ticket, time_ns in enumerate(map(part.at, pulses_s.tolist())):
            part.write(PulseAsked(ticket, time_ns, "board:box", "sync", "sync", 1000, None))
            part.write(Pulse(ticket, "fired", time_ns, 0, None))
        part.end()
    pd.DataFrame({"time_s": [np.nan, *(500 + pulses_s)]}).to_csv("p.csv")
    told = cli("align", "d/c.mcap", "p.csv", "--times", "p.csv", "--out", "o.csv").err
    cli("export", "d", "--to", "t")
    missed, *mapped_s = pd.read_csv("o.csv").session_s.tolist()
    assert np.isnan(missed)
    assert mapped_s == pytest.approx(54 + pulses_s, abs=1e-6)
    assert mapped_s == pytest.approx(pd.read_csv("t/outputs.csv").time_s[-12:].tolist(), abs=1e-6)
    assert "54.000000 s" in told

    for name in "ac":
        assert "name the folder" in cli("export", f"d/{name}.mcap", "--to", name).err
    Path("d/c.mcap").rename("c.mcap")
    assert "its beginning is missing" in cli("align", "c.mcap", "p.csv").err
