"""The paper's figures beside those of simulated players, who go through the trials untimed."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace

import numpy as np
import pandas as pd
from pydantic import Field

from looprig.analysis.intervals import mean_of_known
from looprig.analysis.reporting.measures import Measure
from looprig.analysis.reporting.report import Report
from looprig.analysis.science import Claim, Reproduction, Simulate
from looprig.analysis.workers import Workers
from looprig.core.tasksets import CHOOSE, Mind
from looprig.engine.task import Settings
from looprig.tasks.tasksets.agents import Forget, Learning, Max, Probe, Reinforcement
from looprig.tasks.tasksets.design import Design
from looprig.tasks.tasksets.schedule import SWAP_STEP, Trial, draw_trials
from looprig.tasks.tasksets.science.figures import draw_curves, mean_curves
from looprig.tasks.tasksets.science.history import History
from looprig.tasks.tasksets.science.measures import MEASURES, Curves, Episodes, curves, summary


def _probe(*values: float) -> Probe:
    names = (
        "learning_rate",
        "inverse_temperature",
        "lapse",
        "recollection_entropy",
        "confirmation_bias",
    )
    return Probe.model_validate(dict(zip(names, values, strict=True)))


# For each schedule: who plays it, with which model and parameters.
PLAYERS: Mapping[str, Mapping[str, tuple[str, Learning]]] = {
    "experiment-1": {
        "probe": ("probe", Probe()),
        "probe (optimal)": ("probe", _probe(0.4, 30, 0, 1, 0)),
        "max": ("max", Max()),
        "forget": ("forget", Forget()),
        "rl": ("rl", Reinforcement()),
    },
    "experiment-2": {"probe (experiment 2)": ("probe", _probe(0.18, 25, 0.05, 0.84, 0.71))},
    "four-recurrent": {"probe (four-recurrent)": ("probe", _probe(0.34, 35, 0.04, 0.75, 0.34))},
}
Results = dict[str, tuple[dict[str, float], Curves]]

_OF_THE_PAPER = {
    "exploratory_peak": Measure("Peak of exploration", "The highest share of exploratory presses."),
    "dip_at_colour_swap": Measure("Dip when the colour changes", "The fall in correct presses."),
    "early_less_open": Measure("Advantage over open", "Correct early, less that of open episodes."),
}


class Options(Settings):
    """The options of `reproduce` for the task-set experiment."""

    players: int = Field(default=200, ge=2, le=100_000, description="Of each model.")
    seed: int = Field(default=1, ge=0, le=2**62)


def unplayed(schedule: str, participant: int, seed: int) -> History:
    """A participant's trials, with the responses left for a model to choose."""
    day = "both" if schedule.startswith("experiment") else 1
    design = Design.model_validate({"schedule": schedule, "day": day, "participant": participant})
    names = [field.name for field in fields(Trial)]
    rows = [
        [getattr(trial, name) for name in names] for trial in draw_trials(design, design.days, seed)
    ]
    trials = pd.DataFrame(rows, columns=names)
    return History.of(
        str(participant),
        trials.assign(sitting=trials["day"], button=CHOOSE + 1, outcome=0),
        is_person=False,
    )


def played(history: History, model: str, parameters: Learning, seed: int) -> History:
    """The history with a model's responses filled in."""
    choices = history.choices.copy()
    Mind(model, parameters.model_dump(), len(choices), seed).run(choices)
    return replace(history, choices=choices)


def mean_results(options: Options, workers: Workers) -> Results:
    """For each model, the mean measures and curves of its simulated players."""
    jobs = [(number, options.seed + number) for number in range(options.players)]
    results = workers.map(_play_all, jobs, "Simulating")
    return {
        label: (
            {
                name: float(mean_of_known([result[label][0][name] for result in results]))
                for name in values
            },
            mean_curves([result[label][1] for result in results]),
        )
        for label, (values, _) in results[0].items()
    }


def reproduce(simulate: Simulate, options: Options, workers: Workers) -> Reproduction:
    """Simulates each model, and compares the results with the paper's."""
    results = mean_results(options, workers)

    def draw(report: Report) -> None:
        for label, (_, found) in results.items():
            draw_curves(report, found, f"The mean curves of {label}.")

    method = (
        f"Means of {options.players} simulated players for each model, with the paper's fits to "
        "its people as parameters. The paper's column is their behaviour, except for the optimal "
        "model and the rivals. Its equations were not available to us, so the models follow its "
        "prose and later programs from the same laboratory. The tolerances are ours."
    )
    return Reproduction(list(_claims(results)), method, draw, MEASURES | _OF_THE_PAPER)


def _play_all(job: tuple[int, int]) -> Results:
    participant, seed = job
    results: Results = {}
    for schedule, players in PLAYERS.items():
        blank = unplayed(schedule, participant, seed)
        episodes = Episodes.of(blank)
        for label, (model, parameters) in players.items():
            history = played(blank, model, parameters, seed)
            found = curves(history, episodes)
            results[label] = summary(history, found), found
    return results


def _claims(results: Results) -> Iterator[Claim]:
    def near(
        measure: str, model: str, paper: float, tolerance: float, miss: str | None = None
    ) -> Claim:
        return Claim(measure, model, paper, results[model][0][measure], tolerance, miss)

    def positive(measure: str, model: str, ours: float | None = None) -> Claim:
        ours = results[model][0][measure] if ours is None else ours
        return Claim(measure, model, 0, ours, 0.005, is_floor=True)

    optimal, cued, four = "probe (optimal)", "probe (experiment 2)", "probe (four-recurrent)"
    yield near("correct", optimal, 0.80, 0.01, "no reading of the paper that we know gives it")
    yield near("correct", "probe", 0.77, 0.01)
    yield near("correct_first", "probe", 0.02, 0.015)
    yield near("correct_late", "probe", 0.90, 0.02, "too high; a volatility of 0.06 comes closer")
    yield near("exploratory_first", "probe", 0.05, 0.03)
    yield near("exploratory_late", "probe", 0.05, 0.03)
    peak = float(np.max(results["probe"][1]["all"]["exploratory"]))
    yield Claim("exploratory_peak", "probe", 0.40, peak, 0.03, "too low")
    for model in ("probe", optimal):
        yield positive("gap", model)
        yield positive("mutual_dependence_gap", model)
    yield near("gap", "rl", 0, 0.02)
    yield near("gap", "forget", 0, 0.02, "slightly negative")
    yield near("gap", "max", 0, 0.02, "its new sets draw on memory")
    yield positive("control_less_open", cued)
    yield positive("transfer_less_open", cued)
    yield near("control_less_transfer", cued, 0, 0.03, "the model has to learn each new colour")
    control = results[cued][1]["control"]["correct"]
    yield positive("dip_at_colour_swap", cued, control[SWAP_STEP - 2] - control[SWAP_STEP - 1])
    like_open, ours = results["probe"][0]["early_open"], results[four][0]["early"]
    yield Claim("early_less_open", four, 0, ours - like_open, 0.03, "between open and recurrent")
