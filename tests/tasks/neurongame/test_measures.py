"""Cases worked by hand. Four seats step 10 px east, south, west and north, to far targets."""

from math import atan2, inf, pi, sqrt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from looprig.analysis.data import Data
from looprig.errors import InputError
from looprig.experiment.schema.file import ExperimentFile
from looprig.tasks.neurongame.science.curves import curves
from looprig.tasks.neurongame.science.measures import BOUNDS, Run
from looprig.tasks.neurongame.science.ticks import Play

EAST, SOUTH, WEST = 1e7, 1e7j, -1e7
TRIALS = [(EAST, [[0], [0, 1], [], [0, 2], [2]]), (SOUTH, [[1, 3], [0], [1]])]


def session(trials, /, people=(0,), **changed):
    """Each trial is a target and who presses in each tick of 0.1 s. They begin 10 s apart."""
    rows, presses = [], []
    for attempt, (target, ticks) in enumerate(trials):
        times = {"start_s": 10 * attempt, "end_s": 10 * attempt + 0.1 * len(ticks)}
        layout = {"start_x": 0, "start_y": 0, "target_x": target.real, "target_y": target.imag}
        rows.append({"batch": 0, "trial": attempt, "attempt": attempt, **layout, **times})
        at = 0
        for tick, seats in enumerate(ticks):
            for seat in seats:
                at += 10 * 1j**seat
                presses.append((10 * attempt + 0.1 * tick + 0.05, seat, at.real, at.imag, attempt))
    seats = np.arange(4)
    kinds = np.where(np.isin(seats, people), "human", "agent")
    tables = {
        "trials": pd.DataFrame(rows).assign(gap=False),
        "presses": pd.DataFrame(presses, columns=["time_s", "seat", "x", "y", "attempt"]),
        "directions": pd.DataFrame(
            {"batch": 0, "seat": seats, "slot": seats, "angle_rad": seats * pi / 2}
        ),
        "seats": pd.DataFrame({"seat": seats, "from_s": 0.0, "to_s": inf, "kind": kinds}),
        "pauses": pd.DataFrame(),
    }
    tables["presses"]["kind"] = kinds[tables["presses"].seat]
    tables |= {name: change(tables[name]) for name, change in changed.items()}
    players = [{"phone": True} if seat in people else {"agent": "bayes"} for seat in seats]
    file = ExperimentFile(task="neurongame", settings={"step_px": 10}, seats=players)
    return Data("by hand", tables, file, excluded=np.where(tables["trials"].gap, "gap", ""))


def run_of(*arguments, **changed):
    return Run(Play.of(session(*arguments, **changed)), 0.1)


RUN = run_of(TRIALS)
GROUP = RUN.group().values()


def test_success_leaves_out_ticks_that_rest_or_cancel():
    assert GROUP["success_rate"] == pytest.approx(3 / 5)
    assert (GROUP["ticks_per_batch"], GROUP["press_rate"]) == pytest.approx((8, 10 / 32))
    found = curves(RUN)
    by_threshold = found["success_by_threshold"]
    assert np.interp([0.5, 1.5], by_threshold.x, by_threshold.y) == pytest.approx([3 / 5, 0])
    assert found["success_by_tick"].y == pytest.approx([1, 1, 1, 1, 2 / 3, 2 / 3, 2 / 4, 3 / 5])
    assert found["success_by_trial"].y == pytest.approx([2 / 3, 1 / 2])


def test_correct_responses_are_judged_one_step_at_a_time():
    assert GROUP["correct_response_rate"] == pytest.approx(5 / 10)
    rates = [RUN.seat(seat).values()["correct_response_rate"] for seat in range(4)]
    assert rates == pytest.approx([3 / 4, 2 / 3, 0, 0])


def test_correlation_pair_success_and_cooperation():
    pairs = RUN.pairs.pooled(np.ones(1))
    c01, c13 = -4 / sqrt(4 * 4 * 3 * 5), 5 / sqrt(3 * 5 * 1 * 7)
    assert pairs.correlation[[0, 0, 1], [1, 2, 3]] == pytest.approx([c01, 0, c13])
    assert pairs.success[[0, 0, 1], [1, 2, 3]] == pytest.approx([1, 0, 0])
    assert GROUP["cooperation"] == pytest.approx(np.cov([c01, 0, c13], [1, 0, 0])[0, 1])


def test_synchronisation_counts_spikes_within_half_the_nearest_interval():
    """Seat 0 has the ticks 0, 1, 3 and 6; seat 1 has 1, 5 and 7; seat 2, 3 and 4; seat 3, 5.

    Seat 0's spike at 6 lies midway between two of seat 1's, and pairs with only one of them.
    """
    pairs = RUN.pairs.synchronisation[0]
    assert pairs[0] == pytest.approx([1, 2 / sqrt(12), 1 / sqrt(8), 1 / sqrt(4)])
    assert pairs == pytest.approx(pairs.T)
    assert GROUP["synchronisation_opposite"] == pytest.approx((1 / sqrt(8) + 1 / sqrt(3)) / 2)


def test_players_who_take_turns_are_at_most_wholly_synchronous():
    assert run_of([(EAST, [[0], [1]] * 6)]).pairs.synchronisation[0, 0, 1] == 1


@given(st.lists(st.lists(st.integers(0, 3), max_size=3, unique=True), min_size=1, max_size=12))
@pytest.mark.slow
def test_every_measure_stays_in_its_stated_range(ticks):
    run = run_of([(EAST + SOUTH, [[0], *ticks])])
    for tally in (run.group(), run.seat(0), *run.kinds().values()):
        for name, value in tally.values().items():
            low, high = BOUNDS[name]
            assert np.isnan(value) or low - 1e-9 <= value <= high + 1e-9, name


def test_spike_triggered_averages_and_what_they_decode():
    assert RUN.tuning.final[0] == pytest.approx([(3 + 1j) / 4, (1 + 2j) / 3, 1, 1j], abs=1e-5)
    assert GROUP["final_stv"] == pytest.approx((2 - sqrt(10) / 4 - sqrt(5) / 3) / 4, abs=1e-5)
    assert GROUP["sta_error"] == pytest.approx((atan2(1, 3) + atan2(1, 2) + 2 * pi) / 4, abs=1e-5)
    # The sum of e e' is [[2.1, 0.7], [0.7, 1.9]]. Five ticks face east, and three south.
    expected = (5 * atan2(0.7, 2.1) + 3 * atan2(0.7, 1.9)) / 8
    assert GROUP["decoding_error"] == pytest.approx(expected, abs=1e-5)


def test_learning_lasts_until_the_average_stays_on_its_own_side():
    assert GROUP["learning_duration"] == inf
    # Seat 0's averages point at 180, 180, 151, 113, 87 and 74 degrees.
    seat = run_of([(WEST, [[0]] * 2), (EAST + SOUTH, [[0]] * 4)]).seat(0).values()
    assert seat["learning_duration"] == 5
    alone = run_of([(WEST, [[0]]), (EAST + SOUTH, [[0, 1]] * 3)]).group().values()
    assert alone["learning_speed"] == pytest.approx(2 / (3 + 1))


def test_averages_have_settled_once_they_agree_with_their_final_ones():
    """Seat 0's turn by 72, 27, 9 and 0 degrees, and seat 1's not at all. cos(27 / 2) > 0.9."""
    run = run_of([(EAST, [[0, 1]]), (SOUTH, [[0]] * 3)])
    turns = atan2(3, 1) - np.arctan2([0, 1, 2, 3], 1)
    assert run.group().unsettled()[0] == pytest.approx(1 - np.cos(turns / 2), abs=1e-5)
    assert run.group().values()["settling"] == 2


def test_people_and_agents_are_told_apart_also_when_one_stands_in():
    kinds = {kind: tally.values() for kind, tally in RUN.kinds().items()}
    assert [it["correct_response_rate"] for it in kinds.values()] == pytest.approx([3 / 4, 2 / 6])
    assert [it["success_rate"] for it in kinds.values()] == pytest.approx([2 / 3, 2 / 3])
    stand_in = pd.DataFrame([{"seat": 0, "from_s": 9.0, "to_s": inf, "kind": "agent"}])
    run = run_of(
        TRIALS,
        seats=lambda it: pd.concat([it.assign(to_s=[9, inf, inf, inf]), stand_in]),
        presses=lambda it: it.assign(kind=it.kind.mask(it.time_s > 9, "agent")),
    )
    assert run.kinds()["human"].values()["correct_response_rate"] == 1
    assert run.seat(0).values()["correct_response_rate"] == 1
    assert run.play.is_undisturbed[:, 0].tolist() == [True, False]


def test_pause_takes_no_ticks_and_a_gap_takes_its_trial():
    def later(table, *columns):
        return table.assign(**{it: table[it] + 3 * (table[it] > 0.1) for it in columns})

    paused = run_of(
        TRIALS,
        pauses=lambda _: pd.DataFrame([{"from_s": 0.1, "to_s": 3.1}]),
        trials=lambda it: later(it, "start_s", "end_s"),
        presses=lambda it: later(it, "time_s"),
    )
    assert paused.group().values() == pytest.approx(GROUP)
    gappy = run_of(TRIALS, trials=lambda it: it.assign(gap=[False, True]))
    assert gappy.group().values()["success_rate"] == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="no press moved the cursor in a trial that counts"):
        run_of(TRIALS, trials=lambda it: it.assign(gap=True))


def test_press_that_arrived_out_of_turn_counts_in_the_tick_when_it_was_made():
    run = run_of([(EAST, [[0], [2], [0]])], presses=lambda it: it.assign(time_s=[0.05, 0.25, 0.15]))
    assert run.ticks.move == pytest.approx([10, 10, -10])


def test_shortest_gap_is_between_presses_of_one_player():
    assert Play.of(
        session([(EAST, [[0], [1], [], [0], [], [0]])])
    ).shortest_gap_s() == pytest.approx(0.2)
