"""Analyses sessions of the NeuronGame, alone or side by side."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from looprig.analysis.conditions import LEVEL, condition_means
from looprig.analysis.data import Data
from looprig.analysis.exclusions import Rule
from looprig.analysis.intervals import Estimate, as_facts, mean_across, ratio
from looprig.analysis.reporting.measures import counted, draw_measures
from looprig.analysis.reporting.report import Report
from looprig.analysis.science import Findings
from looprig.analysis.units import shares_of_unit, unit_means
from looprig.analysis.workers import Workers
from looprig.engine.task import Settings
from looprig.errors import InputError
from looprig.tables.text import aligned
from looprig.tasks.neurongame.science.curves import curves
from looprig.tasks.neurongame.science.figures import (
    MODELS,
    PEOPLE,
    STAND_INS,
    Profile,
    draw_comparison,
    mean_profile,
)
from looprig.tasks.neurongame.science.measures import BOUNDS, MEASURES, Run
from looprig.tasks.neurongame.science.portraits import draw_portrait
from looprig.tasks.neurongame.science.ticks import BIN_S, Play

Estimates = Mapping[str, Estimate]
_MOST_PORTRAITS = 4
_MOST_COLUMNS = 6
_LEAST_TRIALS = 10  # a batch of the paper's, for a report's figures
_KINDS = {"human": "People", "agent": "Models"}
_TERMS = (
    "Time is cut into ticks: bins of {bin_ms:.4g} ms. A spike is a tick in which a player pressed. "
    "A player's preferred angle is the mean direction of the target at their spikes, which the "
    "paper calls the spike-triggered average (STA). In each batch, the directions are dealt anew. "
    "Figures have the numbers of their counterparts in the paper."
)
_SEAT_COLUMNS = ("success_rate", "correct_response_rate", "press_rate", "learning_duration")


class Options(Settings):
    """The options of `analyze` for this task."""

    bin_ms: PositiveFloat | Literal["shortest"] = Field(
        default=1000 * BIN_S,
        description='The width of a tick, or "shortest": the least time between two presses of '
        "any one player, as in the paper.",
    )


@dataclass(frozen=True)
class Result:
    """One session's estimates: for the group, for each kind of player, and for each seat."""

    run: Run
    profile: Profile
    kinds: Mapping[str, Estimates]
    seats: Sequence[Estimates]

    @classmethod
    def of(cls, run: Run) -> Self:
        """Works them out."""
        kinds = {kind: tally.estimates() for kind, tally in run.kinds().items()}
        seats = [run.seat(seat).estimates() for seat in range(run.play.slots.shape[1])]
        return cls(run, profile_of(run, run.group().estimates()), kinds, seats)

    def kind_of(self, seat: int) -> str:
        """`human` if a person ever held the seat, and otherwise `agent`."""
        return "human" if self.run.play.is_human[:, seat].any() else "agent"

    def facts(self) -> dict[str, Any]:
        """What `--json` gives of the session."""
        seats = enumerate(self.seats)
        return {
            "session": self.profile.name,
            "batches": len(self.run.play.slots),
            "trials": len(self.run.play.trials),
            **as_facts(self.profile.estimates),
            "kinds": {kind: as_facts(estimates) for kind, estimates in self.kinds.items()},
            "seats": [
                {"seat": n, "kind": self.kind_of(n), **as_facts(estimates)}
                for n, estimates in seats
            ],
            "correlations": self.profile.correlations,
            "pair_successes": self.profile.pair_successes,
            "curves": self.profile.curves,
        }


def summarize(data: Data) -> dict[str, float]:
    """One session's measures, for a sweep or a study."""
    if not data.is_used.any():
        return dict.fromkeys(MEASURES, math.nan)
    run = Run(Play.of(data), BIN_S)
    trials = data.used_trials.query("completed")
    return run.group().values() | {"reached": trials["reached"].astype(float).mean()}


def _lacks_directions(data: Data) -> np.ndarray:
    dealt = data.tables["directions"].groupby(["practice", "batch"])["seat"].nunique()
    whole = dealt.index[dealt == len(data.design.seat_tables)]
    return ~pd.MultiIndex.from_frame(data.trials[["practice", "batch"]]).isin(whole)


def _has_no_press(data: Data) -> bool:
    return not data.tables["presses"]["attempt"].isin(data.used_trials["attempt"]).any()


RULES = (
    Rule("damaged", "the directions of its batch were in a damaged part", _lacks_directions),
    Rule("no_response", "no press of the session moved the cursor", _has_no_press),
)


def profile_of(run: Run, estimates: Estimates) -> Profile:
    """What the figures show of one session."""
    seat, seats = run.ticks.press_seat, run.play.slots.shape[1]
    is_human, is_a_persons = run.play.presses["is_human"].to_numpy(), np.isin(seat, run.play.people)
    players = {
        PEOPLE: is_human,
        STAND_INS: ~is_human & is_a_persons,
        MODELS: ~is_human & ~is_a_persons,
    }
    rates = {
        who: ratio(
            np.bincount(seat, run.is_correct & pressed, seats), np.bincount(seat, pressed, seats)
        )
        for who, pressed in players.items()
    }
    pairs = run.pairs.pooled(np.ones(len(run.play.slots)))
    return Profile(run.play.name, estimates, curves(run), rates, pairs.correlation, pairs.success)


def analyze(sessions: Sequence[Data], options: Options, workers: Workers) -> Findings:
    """Analyses each session, and sets several side by side."""
    plays = [Play.of(data) for data in sessions]
    bin_s = _shortest_gap_s(plays) if options.bin_ms == "shortest" else options.bin_ms / 1000
    results = [Result.of(Run(play, bin_s)) for play in plays]
    is_short = len(plays) == 1 and len(plays[0].trials) < _LEAST_TRIALS
    if len(results) == 1:
        overall, kinds, facts = results[0].profile.estimates, results[0].kinds, results[0].facts()
        caption = "The session, with 99% intervals from its batches"
    else:
        overall, kinds = _across_sessions(sessions, results)
        facts = as_facts(overall) | {
            "kinds": {kind: as_facts(estimates) for kind, estimates in kinds.items()}
        }
        facts["sessions"] = [result.facts() for result in results]
        groups = counted(len({data.unit for data in sessions}), "group")
        caption = f"The mean of {len(results)} sessions of {groups}, with 99% intervals"
    columns = {"Group": overall}
    if len(kinds) > 1:
        columns |= {_KINDS[kind]: estimates for kind, estimates in kinds.items()}

    tables = {caption: columns}
    if 1 < len(results) <= _MOST_COLUMNS:
        each = {result.profile.name: result.profile.estimates for result in results}
        tables["Each session, with 99% intervals from its batches"] = each
    profiles = [result.profile for result in results]
    conditions = _by_condition(sessions, profiles) if len(results) > 1 else []
    if conditions:
        facts["by_condition"] = {
            condition.name: as_facts(condition.estimates) | {"seat_rates": condition.seat_rates}
            for condition in conditions
        }

    def draw(report: Report) -> None:
        report.paragraph(_TERMS.format(bin_ms=1000 * bin_s))
        if is_short:
            needs = f"at least {_LEAST_TRIALS} trials; the paper's groups played 400"
            report.too_little("the measures of success, coordination and learning", needs)
        else:
            for caption, columns in tables.items():
                draw_measures(report, caption, columns, MEASURES)
            if conditions:
                level = f"{1 - LEVEL:.0%}"
                report.paragraph(f"The figures show each condition, with {level} intervals.")
            draw_comparison(report, conditions or profiles)
        if len(results) > _MOST_PORTRAITS:
            report.paragraph(
                f"The first {_MOST_PORTRAITS} sessions follow. Each has a report of its own."
            )
        for result in results[:_MOST_PORTRAITS]:
            _draw_session(report, result, bin_s)

    by_session = {profile.name: _values(profile.estimates) for profile in profiles}
    texts = (f"{caption}:\n{aligned(_table(columns))}" for caption, columns in tables.items())
    text = "\n\n".join([f"In bins of {1000 * bin_s:.4g} ms.", *texts])
    lead = _lead(sessions, overall["success_rate"].value, is_short)
    return Findings({"bin_s": bin_s, **facts}, lead, text, draw, by_session)


def _lead(sessions: Sequence[Data], success_rate: float, is_short: bool) -> str:
    reached = pd.concat([data.used_trials.query("completed")["reached"] for data in sessions])
    found = f"The players reached {int(reached.sum())} of {counted(len(reached), 'target')}"
    if is_short:
        return f"{found}. That is too short to say how well they played."
    return f"{found}, and {success_rate:.0%} of the cursor's moves came closer; chance is 50%."


def _across_sessions(
    sessions: Sequence[Data], results: Sequence[Result]
) -> tuple[Estimates, dict[str, Estimates]]:
    """The means of the whole groups, and those of each kind of seat."""
    pairs = list(zip(sessions, results, strict=True))
    kinds: dict[str, Estimates] = {}
    for kind in _KINDS:
        if found := [(data, result.kinds[kind]) for data, result in pairs if kind in result.kinds]:
            kinds[kind] = _across(found)
    return _across([(data, result.profile.estimates) for data, result in pairs]), kinds


def _by_condition(sessions: Sequence[Data], profiles: Sequence[Profile]) -> list[Profile]:
    """Nothing, unless all are a study's sessions and its groups are of one size."""
    conditions = [data.allocation.condition for data in sessions if data.allocation]
    if (
        len(conditions) < len(sessions)
        or len({len(profile.correlations) for profile in profiles}) > 1
    ):
        return []
    means = condition_means(sessions, [_values(profile.estimates) for profile in profiles], BOUNDS)
    shares, found = shares_of_unit(sessions), list[Profile]()
    for name in sorted(set(conditions)):
        own = [index for index, condition in enumerate(conditions) if condition == name]
        estimates = {measure: means[measure].get(name, Estimate(math.nan)) for measure in MEASURES}
        found.append(
            mean_profile(name, [profiles[n] for n in own], [shares[n] for n in own], estimates)
        )
    return found


def _shortest_gap_s(plays: Sequence[Play]) -> float:
    gaps_s = [gap_s for play in plays if not math.isnan(gap_s := play.shortest_gap_s())]
    if not gaps_s:
        raise InputError("--bin-ms shortest: nobody pressed twice in a trial; give a number")
    return min(gaps_s)


def _values(estimates: Estimates) -> dict[str, float]:
    return {name: estimate.value for name, estimate in estimates.items()}


def _across(pairs: Sequence[tuple[Data, Estimates]]) -> dict[str, Estimate]:
    """The mean of the groups. One that has played twice counts once."""
    groups = unit_means([data for data, _ in pairs], [_values(estimates) for _, estimates in pairs])
    return mean_across(list(groups.values()), BOUNDS)


def _table(columns: Mapping[str, Estimates]) -> list[list[str]]:
    rows = [
        [measure.label, *(format(column[name], measure.form) for column in columns.values())]
        for name, measure in MEASURES.items()
    ]
    return [["", *columns], *rows]


def _draw_session(report: Report, result: Result, bin_s: float) -> None:
    report.heading(f"Session {result.profile.name}")
    draw_portrait(report, result.run, bin_s)
    if len(result.run.play.trials) >= _LEAST_TRIALS:
        header = ["Seat", "Kind", *(MEASURES[name].label for name in _SEAT_COLUMNS)]
        rows = (
            [
                str(seat),
                result.kind_of(seat),
                *(format(estimates[n], MEASURES[n].form) for n in _SEAT_COLUMNS),
            ]
            for seat, estimates in enumerate(result.seats)
        )
        report.table("Each seat", header, rows)
