"""What a reader of a report is told, also when there is too little to tell."""

import math
import re
from pathlib import Path

import pytest

from looprig.analysis.reporting.presentation import compared
from looprig.analysis.reporting.report import Report, panels
from looprig.analysis.science import Claim, Reproduction
from looprig.session.events import Halted
from looprig.session.phases import End
from tests.support.experiments import KEY_SEAT, experiment, game
from tests.support.rehearsal import CLOSING, Rehearsal
from tests.support.reports import words_of


def report_on(cli, task, agent, settings, seats=1):
    seat = f'[[seats]]\nagent = "{agent}"\ncount = {seats}'
    Path("e.toml").write_text(f'task = "{task}"\nseed = 1\n[settings]\n{settings}\n{seat}')
    cli("simulate", "e.toml", "--out", "s.mcap")
    facts = cli("analyze", "s.mcap", "--report", "r.html", "--workers", 1, "--json").json
    return words_of("r.html"), facts


@pytest.mark.parametrize(
    ("task", "agent", "settings", "lead", "enough"),
    [
        ("neurongame", "bayes", "batches = 1\ntrials_per_batch = 3", "3 of 3 targets", "10 trials"),
        ("rotation", "default", "baseline_trials = 5\ncycles = 0", "0 reaches", "10 trials with a"),
        ("tasksets", "probe", "trials = 5", "made 5 presses", "at least 30 presses"),
        ("maze", "rule", "rounds = 1\nround_limit_s = 10", "too few to tell", "200 steps"),
        ("maze", "rule", 'rounds = 2\nlesson = "corridor"', "Of 2 rounds of training", "full game"),
    ],
)
def test_short_session_gets_sentences_and_no_dashes(cli, task, agent, settings, lead, enough):
    page, _ = report_on(cli, task, agent, settings, 8 if task == "neurongame" else 1)
    assert lead in page.splitlines()[3]
    assert re.search(f"Too little data for: .* That needs .*{enough}", page)
    assert "\N{EN DASH}" not in page
    assert "1 session was simulated with looprig" in page.splitlines()[-1]


def test_caution_counts_the_runs_that_there_were(cli):
    page, facts = report_on(cli, "rotation", "default", "baseline_trials = 9\ncycles = 5")
    assert f"With {facts['forward_runs']} forward runs" in page
    assert not re.search("[a-z]_[a-z]", page.partition("Data quality")[0])


def test_closing_answers_are_counted_and_the_methods_name_the_seats(cli):
    text = game(KEY_SEAT, batches=1, trials_per_batch=1, more=CLOSING.partition("debriefing")[0])
    session = Rehearsal(experiment(text)).arrive().tap(0).give("start")
    session.until("Press now for: some").tap(0).wait(60).save(Path("s.mcap"))
    facts = cli("analyze", "s.mcap", "--report", "r.html", "--json").json
    assert [(it["answer"], it["people"]) for it in facts["closing_answers"]] == [("some", 1)]
    assert "none | 0some | 1" in words_of("r.html")
    assert "8 models (thompson), 1 participant at a keyboard" in words_of("r.html")


@pytest.mark.parametrize("presses", [False, True])
def test_report_names_a_silent_person_and_an_end_at_the_cap(cli, presses):
    session = Rehearsal(experiment(game(KEY_SEAT, batches=9))).arrive().tap(0).wait(1)
    session.give("start").wait(1)
    if presses:
        session.tap(0)
    session.wait(20).tell(Halted(End.CAP)).save(Path("s.mcap"))
    facts = cli("analyze", "s.mcap", "--report", "r.html", "--json").json
    assert facts["quality"][0]["people_without_input"] == (0 if presses else 1)
    assert ("seat 0 gave no input during the task" in words_of("r.html")) != presses
    assert "1 session ended at the day's cap of reward" in words_of("r.html")


def test_methods_tell_of_a_stand_in(cli):
    session = Rehearsal(experiment(game(KEY_SEAT, batches=9))).arrive().give("start").wait(1)
    session.give("hand_over", 0).wait(20).interrupt().save(Path("s.mcap"))
    cli("analyze", "s.mcap", "--report", "r.html", "--keep", "stand_in")
    assert "A model stood in for a participant in 1 session." in words_of("r.html")


def test_figure_without_data_becomes_a_sentence():
    def drawn(values):
        report, (figure, (ax,)) = Report("", ""), panels(1)
        ax.plot(values)
        ax.axhline(0.5)
        report.figure(figure, "Learning. More words.", needs="ten trials")
        return report.html().decode()

    assert "Too little data for: Learning. That needs ten trials." in drawn([math.nan])
    assert "<img" not in drawn([math.nan])
    assert "<img" in drawn([1])


def test_verdict_of_a_reproduction_follows_from_its_json():
    claims = [Claim("gap", "m", 0, ours, 0.01, is_floor=True) for ours in (0.3, 0.005)]
    claims += (Claim("rate", "m", 0.5, ours, 0.25) for ours in (0.7, 0.8))
    rows = compared(Reproduction(claims, "", print)).facts["rows"]
    assert [(row["rule"], row["accepted"], row["reproduced"]) for row in rows] == [
        ("above", (0.01, math.inf), True),
        ("above", (0.01, math.inf), False),
        ("within", (0.25, 0.75), True),
        ("within", (0.25, 0.75), False),
    ]
