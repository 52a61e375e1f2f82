"""Analyses play in the maze, player by player."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from looprig.analysis.data import Data
from looprig.analysis.intervals import Estimate, mean_across, mean_of_known
from looprig.analysis.reporting.measures import Measure, counted, draw_measures, measure_named
from looprig.analysis.reporting.report import Report, number
from looprig.analysis.science import Findings
from looprig.analysis.workers import Workers
from looprig.core.maze import STRATEGIES
from looprig.tables.catalogue import ATTEMPT
from looprig.tables.columns import Column, Table
from looprig.tables.text import aligned
from looprig.tasks.maze.agents import PARAMETERS, Planted, Rule, Static
from looprig.tasks.maze.models.fitting import dynamic_fit
from looprig.tasks.maze.models.labels import LABELS, labelled, reported, runs
from looprig.tasks.maze.models.recording import Recording
from looprig.tasks.maze.models.scoring import evaluate
from looprig.tasks.maze.models.weights import dynamic
from looprig.tasks.maze.science import episodes, figures, gaze, habits
from looprig.tasks.maze.science.measures import COUNTS, SCORES
from looprig.tasks.maze.science.sources import TableOptions, players, session_rounds

_SHOWN_ROUNDS, _SHOWN_PLAYERS = 3, 6
_LEAST_STEPS = 200  # for a report's scores and shares
_TERMS = (
    "The model weighs six strategies at each step. In the dynamic model the weights change within "
    "a round, and in the static one they never do. A step's label is the strategy that leads."
)
_COLUMNS = {"pellet_from_start_less_from_player": Measure("Extra way to a pellet after a restart")}
_KINDS = {
    "planned": "With a hunt",
    "accidental": "Without a hunt",
    "suicide": "While hunting",
    "failed_evasion": "While evading",
    "other": "Otherwise",
}
TRUE_WEIGHTS = Table(
    "The weights that a model player had at a step",
    (
        Column("game", "integer", "The game, from 1"),
        Column("round", "integer", "The round of the game, from 1"),
        ATTEMPT,
        Column("step", "integer", "The step of the round, from 0"),
        *(Column(strategy, "number", "The weight of this strategy") for strategy in STRATEGIES),
    ),
)


def summarize(data: Data) -> dict[str, float]:
    """One session's measures, for a sweep or a study."""
    trials = data.used_trials.query("completed")
    labels = np.concatenate(
        [
            [],
            *(
                labelled(dynamic(recording, recording.choices))
                for recording in session_rounds(data)
            ),
        ]
    )
    return {
        "drops_per_round": trials["drops"].astype(float).mean(),
        "rounds": len(trials),
        "cleared": (trials["result"] == "cleared").mean(),
        "round_s": (trials["end_s"] - trials["start_s"]).mean(),
        **{f"share_{label}": float(mean_of_known(labels == label)) for label in LABELS},
    }


def derive(data: Data) -> dict[str, pd.DataFrame]:
    """The weights that a model player really had at each step."""
    (seat,) = data.design.seats
    if seat.agent is None or seat.agent not in PARAMETERS:
        return {}
    agent = PARAMETERS[seat.agent].model_validate(seat.parameters)
    tables = [
        pd.DataFrame(recording.keys)
        .drop(columns="day")
        .join(pd.DataFrame(_weights(agent, recording)))
        for recording in session_rounds(data)
    ]
    return {"true_weights": pd.concat(tables, ignore_index=True)} if tables else {}


def _weights(agent: Rule | Planted | Static, recording: Recording) -> list[dict[str, float]]:
    rows = (
        agent.weigh(recording.maze, situation, step)
        for step, situation in enumerate(recording.situations)
    )
    return [dict(zip(STRATEGIES, row, strict=True)) for row in rows]


class Player:
    """One player's rounds, with the dynamic model's fit and all that follows from its labels."""

    def __init__(self, name: str, rounds: Sequence[Recording], workers: Workers) -> None:
        evaluation = evaluate(rounds, workers)
        self.name, self.rounds, self.weights = name, rounds, evaluation.weights
        self.fit = dynamic_fit(name, rounds, evaluation)
        labels = [labelled(weights) for weights in self.weights]
        pairs = list(zip(rounds, labels, strict=True))
        self.shares = habits.label_shares(rounds, labels)
        self.basics = habits.richest_choices(rounds), habits.moves_towards_ghosts(rounds)
        self.attacks = [attack for pair in pairs for attack in episodes.attacks(*pair)]
        self.deaths = [death for pair in pairs for death in episodes.deaths(*pair)]
        self.detours = [run for pair in pairs for run in habits.global_runs(*pair)]
        self.fixations = gaze.fixations(rounds, labels)
        self.pupil = gaze.pupil_responses(rounds, labels)
        self.label_run_steps = float(
            np.mean([end - start for run in labels for _, start, end in runs(run)])
        )

    @property
    def is_short(self) -> bool:
        """Whether there are too few steps for the strategies to be told apart."""
        return sum(map(len, self.rounds)) < _LEAST_STEPS

    @property
    def largest_weights(self) -> np.ndarray:
        """The mean of each step's largest, second and third weight."""
        return np.sort(reported(np.concatenate(self.weights)))[:, :-4:-1].mean(0)

    def facts(self) -> dict[str, Any]:
        """What `--json` gives of this player."""
        kinds = [episode["kind"] for episode in self.attacks + self.deaths]
        return {
            **self.fit.scores,
            **self.fit.details,
            "largest_weights": self.largest_weights,
            "label_run_steps": self.label_run_steps,
            "labels": self.shares,
            "ghosts_eaten": sum(recording.ghosts_eaten for recording in self.rounds),
            "planned_attacks": kinds.count("planned"),
            "accidental_attacks": kinds.count("accidental"),
            "suicides": kinds.count("suicide"),
            "failed_evasions": kinds.count("failed_evasion"),
            "attacks": self.attacks,
            "deaths": self.deaths,
            "global_runs": self.detours,
            "richest_choices": self.basics[0].to_dict("records"),
            "moves_towards_ghosts": self.basics[1].to_dict("records"),
            "fixations": self.fixations,
            "pupil": self.pupil,
        }

    def draw(self, report: Report) -> None:
        """Adds this player's section to the report."""
        report.heading(f"{self.name}: strategies")
        longest = sorted(range(len(self.rounds)), key=lambda n: -len(self.rounds[n]))
        for index in sorted(longest[:_SHOWN_ROUNDS]):
            figures.draw_round(report, self.rounds[index], self.weights[index])
        if self.is_short:
            needs = f"{_LEAST_STEPS} steps, which is about 90 s of play"
            report.too_little("which strategy leads when", needs)
            return
        figures.draw_labels(report, self.shares)
        figures.draw_basics(report, *self.basics)
        _draw_kinds(
            report, "Energizers: mean distances when the run to one began (tiles)", self.attacks
        )
        _draw_kinds(report, "Deaths: mean distances when the last label began (tiles)", self.deaths)
        detours = ({"kind": "Runs to far dots", **detour} for detour in self.detours)
        _draw_kinds(report, "Detours: the mean excess over the shortest way", detours)
        if self.fixations or self.pupil:
            report.heading(f"{self.name}: eyes")
        if self.fixations:
            figures.draw_fixations(report, self.fixations)
            effects = (
                (name, self.fixations[name])
                for name in ("ghosts_in_approach", "energizers_in_energizer")
            )
            rows = (
                [
                    name.replace("_", " "),
                    *(number(float(effect[key])) for key in ("during", "otherwise", "p")),
                ]
                for name, effect in effects
            )
            report.table(
                "The share of time that the eyes spend on a thing",
                ["Thing and label", "During", "Otherwise", "p"],
                rows,
            )
        if self.pupil:
            figures.draw_pupil(report, self.pupil)


def analyze(sources: Sequence[Data], options: TableOptions, workers: Workers) -> Findings:
    """Fits each player's rounds of the full game, and counts those of the training."""
    played = players([data for data in sources if data.is_used.any()], options)
    everyone = [Player(name, rounds, workers) for name, rounds in played.items()]
    each, lessons = {player.name: player.facts() for player in everyone}, _lessons(sources)
    means = mean_across([player.fit.scores for player in everyone], {})
    rows = [
        [lesson.player, lesson.lesson, str(lesson.rounds), str(lesson.cleared)]
        for lesson in lessons
    ]
    training = [["Player", "Lesson", "Rounds", "Cleared"], *rows]

    def columns(names: Iterable[str], who: Iterable[Player]) -> dict[str, dict[str, Estimate]]:
        return {
            player.name: {name: Estimate(each[player.name][name]) for name in names}
            for player in who
        }

    def draw(report: Report) -> None:
        if lessons:
            report.table("The training", training[0], training[1:])
        if not everyone:
            report.too_little("the strategies", "rounds of the full game, after the training")
            return
        report.paragraph(_TERMS)
        draw_measures(report, "The play", columns(COUNTS, everyone), COUNTS)
        long_enough = [player for player in everyone if not player.is_short]
        draw_measures(
            report, "How well the moves are predicted", columns(SCORES, long_enough), SCORES
        )
        for player in everyone[:_SHOWN_PLAYERS]:
            player.draw(report)

    facts: dict[str, Any] = {name: mean.value for name, mean in means.items()}
    if len(each) == 1:
        (facts,) = map(dict, each.values())
    facts["participants"] = [{"participant": name, **values} for name, values in each.items()]
    facts["training"] = [lesson._asdict() for lesson in lessons]
    table = [["", *each]] + [
        [measure.label, *(number(values[name]) for values in each.values())]
        for name, measure in (SCORES | COUNTS).items()
    ]
    tables = [*([training] if lessons else []), *([table] if everyone else [])]
    return Findings(facts, _lead(everyone, means, lessons), "\n\n".join(map(aligned, tables)), draw)


class _Lesson(NamedTuple):
    player: str
    lesson: str
    rounds: int
    cleared: int


def _lessons(sources: Sequence[Data]) -> list[_Lesson]:
    results: dict[tuple[str, str], list[str]] = defaultdict(list)
    for data in (data for data in sources if data.experiment):
        for trial in data.trials.dropna(subset=["lesson", "result"]).to_dict("records"):
            results[data.person, trial["lesson"]].append(trial["result"])
    return [
        _Lesson(*key, len(outcomes), outcomes.count("cleared")) for key, outcomes in results.items()
    ]


def _lead(
    everyone: Sequence[Player], means: Mapping[str, Estimate], lessons: Sequence[_Lesson]
) -> str:
    if not everyone:
        rounds = counted(sum(lesson.rounds for lesson in lessons), "round")
        return f"Of {rounds} of training, {sum(lesson.cleared for lesson in lessons)} were cleared."
    if all(player.is_short for player in everyone):
        steps = counted(
            sum(len(recording) for player in everyone for recording in player.rounds), "step"
        )
        return f"The play had {steps}, which is too few to tell strategies apart."
    held_out, static, heading = (
        means[f"accuracy_{name}"].value for name in ("held_out", "static", "heading")
    )
    lead = f"A model whose strategies change predicts {held_out:.1%} of held-out moves."
    if math.isnan(static):
        return lead
    return (
        f"{lead} One with a fixed mixture predicts {static:.1%}, and {heading:.1%} if it also "
        "knows the last move."
    )


def _draw_kinds(report: Report, caption: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """A row for each kind of event, with its count and its means."""
    table = pd.DataFrame(list(rows)).drop(columns=["day", "game", "round", "step"], errors="ignore")
    if table.empty:
        return
    means, counts = table.groupby("kind").mean(), table["kind"].value_counts()
    header = ["", "Count", *(measure_named(str(name), _COLUMNS).label for name in means)]
    lines = (
        [_KINDS.get(str(kind), str(kind)), str(counts[str(kind)]), *map(number, row)]
        for kind, row in means.iterrows()
    )
    report.table(caption, header, lines)
