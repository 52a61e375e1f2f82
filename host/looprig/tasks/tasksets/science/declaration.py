"""What the task-set experiment offers beyond play."""

from looprig.analysis.science import Science
from looprig.tasks.tasksets.agents import PARAMETERS
from looprig.tasks.tasksets.science.analysis import REGRESSORS, RULES, analyze, derive, summarize
from looprig.tasks.tasksets.science.fitting import fit
from looprig.tasks.tasksets.science.history import read
from looprig.tasks.tasksets.science.measures import MEASURES
from looprig.tasks.tasksets.science.reference import races
from looprig.tasks.tasksets.science.reproduction import reproduce

SCIENCE = Science(
    summarize=summarize,
    analyze=analyze,
    measures=lambda _: MEASURES,
    title="the task-set experiment",
    paper="Collins and Koechlin (2012)",
    method="Curves cover the first 36 trials of each episode but a day's first. Any 99% "
    "interval is from 1,000 resamples of whole participants.",
    rules=RULES,
    derive=derive,
    derived={"regressors": REGRESSORS},
    models=tuple(PARAMETERS),
    fit=fit,
    has_regressors=True,
    read=read,
    reproduce=reproduce,
    benchmark={"task": "tasksets", "seed": 1, "seats": [{"agent": "probe"}]},
    races=races,
)
