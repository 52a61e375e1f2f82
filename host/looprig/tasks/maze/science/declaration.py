"""What the maze offers beyond play."""

from looprig.analysis.science import Science
from looprig.tasks.maze.models.fitting import MODELS, fit
from looprig.tasks.maze.science.analysis import TRUE_WEIGHTS, analyze, derive, summarize
from looprig.tasks.maze.science.measures import MEASURES
from looprig.tasks.maze.science.reproduction import reproduce
from looprig.tasks.maze.science.sources import RULES, read

SCIENCE = Science(
    summarize=summarize,
    analyze=analyze,
    measures=lambda _: MEASURES,
    title="the maze",
    paper="Yang et al. (2022)",
    method="The weights of six strategies were fitted to each round's moves by maximum likelihood, "
    "in segments between change points. Unless stated, scores are of steps or rounds that were "
    "hidden from the fit.",
    still_reported=("training",),
    flags=("gap", "stand_in"),  # the moves of an unfinished or a skipped round are good
    rules=RULES,
    derive=derive,
    derived={"true_weights": TRUE_WEIGHTS},
    models=MODELS,
    fit=fit,
    has_regressors=True,
    read=read,
    reproduce=reproduce,
    benchmark={"task": "maze", "seed": 1, "settings": {"rounds": 10}, "seats": [{"agent": "rule"}]},
)
