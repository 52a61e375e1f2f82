"""Analyses play in the maze, player by player."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from looprig.analysis.data import Data
from looprig.analysis.intervals import mean_across, mean_of_known
from looprig.analysis.report import Report, number
from looprig.analysis.science import Findings
from looprig.analysis.workers import Workers
from looprig.core.maze import STRATEGIES
from looprig.tables.catalogue import ATTEMPT
from looprig.tables.columns import Column, Table
from looprig.tables.text import aligned
from looprig.tasks.maze import episodes, figures, gaze, habits
from looprig.tasks.maze.agents import PARAMETERS, Planted, Rule, Static
from looprig.tasks.maze.fitting import dynamic_fit
from looprig.tasks.maze.labels import LABELS, labelled, reported, runs
from looprig.tasks.maze.recording import Recording
from looprig.tasks.maze.scoring import evaluate
from looprig.tasks.maze.sources import TableOptions, players, session_rounds
from looprig.tasks.maze.weights import dynamic

_SCORES = {
    "accuracy_held_out": "Dynamic, on held-out steps",
    "accuracy_held_out_blocks": "Dynamic, on held-out blocks of five",
    "accuracy_forecast": "Forecast from the last ten moves",
    "accuracy_static": "Static, on held-out rounds",
    "accuracy_heading": "Static with the heading, on held-out rounds",
    "accuracy_in_sample": "Dynamic, in sample: the paper's score, which flatters",
    "accuracy_null": "The same, on choices redrawn from the static model",
    "null_gain": "What the dynamic model gains there, from nothing",
}
_SHOWN_ROUNDS, _SHOWN_PLAYERS = 3, 6
BOUNDS = dict.fromkeys(("cleared", *(f"share_{label}" for label in LABELS)), (0.0, 1.0))
BOUNDS |= dict.fromkeys(("drops_per_round", "rounds", "round_s"), (0, math.inf))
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
    trials = data.used_trials.query("completed")
    labels = np.concatenate(
        [[], *(labelled(dynamic(it, it.choices)) for it in session_rounds(data))]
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
        pd.DataFrame(it.keys).drop(columns="day").join(pd.DataFrame(_weights(agent, it)))
        for it in session_rounds(data)
    ]
    return {"true_weights": pd.concat(tables, ignore_index=True)} if tables else {}


def _weights(agent: Rule | Planted | Static, it: Recording) -> list[dict[str, float]]:
    rows = (agent.weigh(it.maze, situation, step) for step, situation in enumerate(it.situations))
    return [dict(zip(STRATEGIES, row, strict=True)) for row in rows]


class Player:
    def __init__(self, name: str, rounds: Sequence[Recording], workers: Workers) -> None:
        evaluation = evaluate(rounds, workers)
        self.name, self.rounds, self.weights = name, rounds, evaluation.weights
        self.fit = dynamic_fit(name, rounds, evaluation)
        labels = [labelled(it) for it in self.weights]
        pairs = list(zip(rounds, labels, strict=True))
        self.shares = habits.label_shares(rounds, labels)
        self.basics = habits.richest_choices(rounds), habits.moves_towards_ghosts(rounds)
        self.attacks = [attack for pair in pairs for attack in episodes.attacks(*pair)]
        self.deaths = [death for pair in pairs for death in episodes.deaths(*pair)]
        self.detours = [run for pair in pairs for run in habits.global_runs(*pair)]
        self.fixations = gaze.fixations(rounds, labels)
        self.pupil = gaze.pupil_responses(rounds, labels)
        self.label_run_steps = float(
            np.mean([end - start for it in labels for _, start, end in runs(it)])
        )

    @property
    def largest_weights(self) -> np.ndarray:
        return np.sort(reported(np.concatenate(self.weights)))[:, :-4:-1].mean(0)

    def facts(self) -> dict[str, Any]:
        kinds = [it["kind"] for it in self.attacks + self.deaths]
        return {
            **self.fit.scores,
            **self.fit.details,
            "largest_weights": self.largest_weights,
            "label_run_steps": self.label_run_steps,
            "labels": self.shares,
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
        report.heading(f"{self.name}: strategies")
        longest = sorted(range(len(self.rounds)), key=lambda n: -len(self.rounds[n]))
        for index in sorted(longest[:_SHOWN_ROUNDS]):
            figures.draw_round(report, self.rounds[index], self.weights[index])
        figures.draw_labels(report, self.shares)
        figures.draw_basics(report, *self.basics)
        report.heading(f"{self.name}: attacks and deaths")
        report.paragraph(
            "An attack is planned if eight of the ten steps after an energizer are approach. A "
            "death is a suicide if the last ten are, and a failed evasion if they evade. Means are "
            "in tiles."
        )
        for rows in (
            self.attacks,
            self.deaths,
            ({"kind": "global run", **it} for it in self.detours),
        ):
            _draw_kinds(report, rows)
        if self.fixations or self.pupil:
            report.heading(f"{self.name}: eyes")
        if self.fixations:
            figures.draw_fixations(report, self.fixations)
            effects = (
                (name, self.fixations[name])
                for name in ("ghosts_in_approach", "energizers_in_energizer")
            )
            rows = (
                [name, *(number(float(it[key])) for key in ("during", "otherwise", "p"))]
                for name, it in effects
            )
            report.table(["Share of time on", "During", "Otherwise", "p"], rows)
        if self.pupil:
            figures.draw_pupil(report, self.pupil)


def analyze(sources: Sequence[Data], options: TableOptions, workers: Workers) -> Findings:
    everyone = [Player(name, rounds, workers) for name, rounds in players(sources, options).items()]
    each = [player.facts() for player in everyone]
    counted = (
        "rounds",
        "steps",
        "planned_attacks",
        "accidental_attacks",
        "suicides",
        "failed_evasions",
    )
    labels = _SCORES | {name: name.replace("_", " ").capitalize() for name in counted}
    table = [[label, *(number(it[key]) for it in each)] for key, label in labels.items()]
    header = ["", *(player.name for player in everyone)]
    means = mean_across([player.fit.scores for player in everyone], {})

    def draw(report: Report) -> None:
        report.table(header, table)
        for player in everyone[:_SHOWN_PLAYERS]:
            player.draw(report)

    facts = each[0] if len(each) == 1 else {name: it.value for name, it in means.items()}
    facts = facts | {
        "participants": [
            {"participant": name, **it} for name, it in zip(header[1:], each, strict=True)
        ]
    }
    held_out, static, heading = (
        number(means[f"accuracy_{it}"].value, ".1%") for it in ("held_out", "static", "heading")
    )
    lead = (
        f"The dynamic model predicts {held_out} of held-out moves. The static one predicts "
        f"{static}, and {heading} if it also knows the heading."
    )
    return Findings(facts, lead, aligned([header, *table]), draw)


def _draw_kinds(report: Report, rows: Iterable[Mapping[str, Any]]) -> None:
    table = pd.DataFrame(list(rows)).drop(columns=["day", "game", "round", "step"], errors="ignore")
    if len(table):
        means = table.groupby("kind").mean()
        lines = (
            [str(kind), str((table["kind"] == kind).sum()), *map(number, row)]
            for kind, row in means.iterrows()
        )
        report.table(
            ["", "Count", *(str(it).replace("_", " ").capitalize() for it in means)], lines
        )
