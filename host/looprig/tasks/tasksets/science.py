"""What the task-set experiment offers beyond play."""

from looprig.analysis.science import Science
from looprig.tasks.tasksets.agents import PARAMETERS
from looprig.tasks.tasksets.analysis import BOUNDS, REGRESSORS, RULES, analyze, derive, summarize
from looprig.tasks.tasksets.fitting import fit
from looprig.tasks.tasksets.history import read
from looprig.tasks.tasksets.reference import races
from looprig.tasks.tasksets.reproduction import reproduce

SCIENCE = Science(
    summarize=summarize,
    analyze=analyze,
    bounds=lambda _: BOUNDS,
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
