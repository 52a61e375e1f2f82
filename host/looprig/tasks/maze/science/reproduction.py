"""The paper's figures for its monkey O beside ours, from simulated play or from a table."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from pydantic import Field

from looprig.analysis.data import Data
from looprig.analysis.reporting.measures import Measure
from looprig.analysis.science import Claim, Fit, Reproduction, Simulate
from looprig.analysis.workers import Workers
from looprig.core.maze import STRATEGIES
from looprig.tasks.maze.models import fitting
from looprig.tasks.maze.models.fitting import weights_table
from looprig.tasks.maze.science.analysis import Player, derive
from looprig.tasks.maze.science.measures import MEASURES
from looprig.tasks.maze.science.sources import players, read

# All steps, and then those early in a game, late in it, and near a scared ghost.
_ACCURACIES = {
    "dynamic": (0.907, 0.886, 0.898, 0.958),
    "static": (0.806, 0.804, 0.805, 0.728),
    "larl": (0.659, 0.775, 0.621, 0.672),
    "perceptron": (0.632, 0.582, 0.599, 0.455),
}
_SHARES = {"local": 0.43, "global": 0.19, "approach": 0.08, "energizer": 0.04, "vague": 0.14}
_FAIR = {
    "held_out": "on hidden steps",
    "held_out_blocks": "on hidden blocks of steps",
    "forecast": "as a forecast",
    "heading": "for a static model that knows the last move",
    "null": "in sample on a static player's moves",
}
_OTHER_PLAY = "this is not the paper's play"

_KINDS = {"in_sample": "in sample", "held_out": "held out"}
_CONTEXTS = {
    "all": "In all steps.",
    "early": "Early in a game.",
    "late": "Late in a game.",
    "scared": "With a scared ghost within 10 tiles.",
}


def _accuracy_name(kind: str, context: str) -> str:
    return f"accuracy_{kind}" if context == "all" else f"accuracy_{kind}_{context}"


_OF_THE_PAPER = {
    "in_sample_gain": Measure("Gain in sample", "The dynamic model's score less the static one's."),
    "planted_recovered": Measure(
        "Planted strategies found", "The share of steps with the true label."
    ),
    **{
        _accuracy_name(kind, context): Measure(f"Moves predicted, {how}", when)
        for kind, how in _KINDS.items()
        for context, when in _CONTEXTS.items()
    },
    **{
        f"weight_{rank}": Measure(f"The {name} weight", "Its mean over the steps.")
        for rank, name in enumerate(("largest", "second", "third"), 1)
    },
}


class Options(fitting.Options):
    """The options of `reproduce` for the maze."""

    table: Path | None = Field(
        default=None, description="Recorded rounds, instead of simulated ones."
    )
    rounds: int = Field(default=40, ge=5, le=10_000, description="To simulate.")
    seed: int = Field(default=1, ge=0, le=2**62)


def reproduce(simulate: Simulate, options: Options, workers: Workers) -> Reproduction:
    """Compares simulated or recorded rounds with the paper's figures."""
    if options.table:
        sources, whose = read(options.table, options).people, f"the rounds in {options.table.name}"
    else:
        settings = {"rounds": options.rounds, "games": options.rounds, "round_limit_s": 90}
        document = {
            "task": "maze",
            "seed": options.seed,
            "settings": settings,
            "seats": [{"agent": "rule"}],
        }
        sources, whose = [simulate(document)], f"{options.rounds} rounds of the rule agent"
    rounds = [recording for own in players(sources, options).values() for recording in own]
    player = Player("All", rounds, workers)
    rivals = [
        fitting.fit_one("All", rounds, model, options, workers)
        for model in _ACCURACIES
        if model != "dynamic"
    ]
    fair = ", ".join(
        f"{player.fit.scores[f'accuracy_{name}']:.3f} {words}" for name, words in _FAIR.items()
    )
    method = (
        f"From {whose}. The paper has 15,772 rounds of two monkeys, which are not public, so only "
        "the in-sample gain is expected to hold. It scored its dynamic model on the steps that it "
        f"was fitted to, and so do these rows. For comparison, the accuracy is {fair}. "
        "The tolerances are ours."
    )
    claims = list(_claims(player, [player.fit, *rivals]))
    if not options.table:
        claims.append(_recovery(sources[0], player))
    return Reproduction(claims, method, player.draw, MEASURES | _OF_THE_PAPER)


def _recovery(data: Data, player: Player) -> Claim:
    found = pd.concat(map(weights_table, player.rounds, player.weights))
    both = found[["attempt", "step", "label"]].merge(derive(data)["true_weights"])
    share = (both[list(STRATEGIES)].idxmax(axis=1) == both["label"]).mean()
    why = "our target, not the paper's; strategies that agree for a while cannot be told apart"
    return Claim("planted_recovered", "dynamic", 0.7, share, 0, why, "our target", is_floor=True)


def _claims(player: Player, fits: list[Fit]) -> Iterator[Claim]:
    scores = player.fit.scores
    gain = scores["accuracy_in_sample"] - scores["accuracy_static"]
    note = f"redrawn choices gain {scores['null_gain']:.3f}"
    yield Claim("in_sample_gain", "dynamic", 0, gain, 0, note=note, is_floor=True)
    for fit in fits:
        kind = "in_sample" if fit.model == "dynamic" else "held_out"
        for context, paper in zip(
            ("all", "early", "late", "scared"), _ACCURACIES[fit.model], strict=True
        ):
            measure = _accuracy_name(kind, context)
            yield Claim(
                measure,
                fit.model,
                paper,
                fit.details["accuracy_by_context"][context][kind],
                0.05,
                _OTHER_PLAY,
            )
    for rank, (paper, ours) in enumerate(
        zip((0.907, 0.273, 0.087), player.largest_weights, strict=True), 1
    ):
        yield Claim(f"weight_{rank}", "dynamic", paper, float(ours), 0.08, _OTHER_PLAY)
    for label, paper in _SHARES.items():
        ours = player.shares["by_context"]["all"][label]
        yield Claim(f"share_{label}", "dynamic", paper, ours, 0.08, _OTHER_PLAY)
