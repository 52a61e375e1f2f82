"""What each of the maze's measures is."""

from looprig.analysis.reporting.measures import POSITIVE, SHARE, Measure
from looprig.tasks.maze.models.labels import LABELS

STRATEGY_NAMES = {
    "local": "Eat nearby",
    "global": "Go for far dots",
    "evade_blinky": "Evade Blinky",
    "evade_clyde": "Evade Clyde",
    "approach": "Hunt a ghost",
    "energizer": "Get an energizer",
    "vague": "No clear lead",
}


def _accuracy(label: str, definition: str) -> Measure:
    return Measure(label, definition, SHARE, needs="at least two rounds")


def _count(label: str, definition: str) -> Measure:
    return Measure(label, definition, POSITIVE, ".0f")


SCORES = {
    "accuracy_held_out": _accuracy(
        "Dynamic model", "The share of moves that it predicts, of steps that the fit never saw."
    ),
    "accuracy_held_out_blocks": _accuracy(
        "Dynamic model, hidden blocks", "The same, with five steps in a row hidden."
    ),
    "accuracy_forecast": _accuracy("Forecast", "From weights fitted to the last ten moves."),
    "accuracy_static": _accuracy(
        "Static model", "One set of weights for all time, on rounds that the fit never saw."
    ),
    "accuracy_heading": _accuracy(
        "Static model with the heading", "The same, if it also knows the last move."
    ),
    "accuracy_in_sample": _accuracy(
        "Dynamic model, in sample",
        "On the steps that it was fitted to: the paper's score, which flatters.",
    ),
    "accuracy_null": _accuracy(
        "Dynamic model, on a static player", "In sample, on moves drawn from the static model."
    ),
    "null_gain": Measure(
        "Gain from nothing",
        "What the dynamic model gains there, where no strategy changes.",
        needs="at least two rounds",
    ),
}
COUNTS = {
    "rounds": _count("Rounds", "Those that count."),
    "steps": _count("Moves", "The steps in which the player chose a way. A step is one tile."),
    "ghosts_eaten": _count("Ghosts eaten", "While they were hollow."),
    "planned_attacks": _count(
        "Energizers followed by a hunt",
        "The paper's planned attacks: eight of the next ten steps hunt a ghost.",
    ),
    "accidental_attacks": _count(
        "Energizers without a hunt", "All others, which the paper calls accidental."
    ),
    "suicides": _count("Caught while hunting", "In all the last ten steps: the paper's suicides."),
    "failed_evasions": _count("Caught while evading", "In all the last ten steps."),
}
MEASURES = {
    **SCORES,
    **COUNTS,
    "drops_per_round": Measure("Drops per round", "The mean reward of a round.", POSITIVE),
    "cleared": Measure("Rounds cleared", "The share in which the last dot was eaten.", SHARE),
    "round_s": Measure("Length of a round (s)", "The mean time from start to end.", POSITIVE),
    **{
        f"share_{label}": Measure(
            STRATEGY_NAMES[label], "The share of steps with this label.", SHARE
        )
        for label in LABELS
    },
}
