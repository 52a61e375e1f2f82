"""What the NeuronGame offers beyond play."""

from looprig.analysis.science import Science
from looprig.tasks.neurongame.analysis import RULES, analyze, summarize
from looprig.tasks.neurongame.fitting import FREE, fit
from looprig.tasks.neurongame.measures import BOUNDS
from looprig.tasks.neurongame.reference import races
from looprig.tasks.neurongame.reproduction import paper_experiment, reproduce

SCIENCE = Science(
    summarize=summarize,
    analyze=analyze,
    bounds=lambda _: BOUNDS,
    flags=("gap",),  # its measures are of ticks, which an unfinished or a skipped trial has too
    rules=RULES,
    models=tuple(FREE),
    fit=fit,
    reproduce=reproduce,
    benchmark=paper_experiment("thompson", seed=1),
    usual_length={"batches": 40},
    races=races,
)
