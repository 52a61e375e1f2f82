"""What the rotation task offers beyond play."""

from looprig.analysis.science import Science
from looprig.tasks.rotation.science.analysis import MEASURES, RULES, analyze, summarize
from looprig.tasks.rotation.science.fitting import STARTS, fit
from looprig.tasks.rotation.science.reaches import read
from looprig.tasks.rotation.science.reproduction import reproduce

SCIENCE = Science(
    summarize=summarize,
    analyze=analyze,
    measures=lambda _: MEASURES,
    title="the rotation task",
    paper="Hack, Lindig-Leon, Gottwald and Braun (2023)",
    method="A response was the hand's angle at 12 cm. Runs with a missing response were left out "
    "of the theorems, whose intervals come from resampling whole runs.",
    flags=("unfinished", "gap", "stand_in", "skipped", "paused", "late_samples"),
    rules=RULES,
    models=tuple(STARTS),
    fit=fit,
    read=read,
    reproduce=reproduce,
    benchmark={
        "task": "rotation",
        "seed": 1,
        "settings": {"cycles": 2},
        "seats": [{"agent": "default"}],
    },
    usual_length={"baseline_trials": 100, "cycles": 20},
)
