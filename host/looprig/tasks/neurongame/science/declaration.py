"""What the NeuronGame offers beyond play."""

from looprig.analysis.science import Science
from looprig.tasks.neurongame.science.analysis import RULES, analyze, summarize
from looprig.tasks.neurongame.science.fitting import FREE, fit
from looprig.tasks.neurongame.science.measures import MEASURES, REACHED
from looprig.tasks.neurongame.science.reference import races
from looprig.tasks.neurongame.science.reproduction import paper_experiment, reproduce

SCIENCE = Science(
    summarize=summarize,
    analyze=analyze,
    measures=lambda _: MEASURES | {"reached": REACHED},
    title="the NeuronGame",
    paper="Schmid and Braun (2020)",
    method="Trials were cut into ticks of equal length, without the pauses. Any 99% interval is "
    "from 1,000 resamples of whole batches within a session, and of whole groups across sessions.",
    flags=("gap",),  # its measures are of ticks, which an unfinished or a skipped trial has too
    rules=RULES,
    models=tuple(FREE),
    fit=fit,
    reproduce=reproduce,
    benchmark=paper_experiment("thompson", seed=1),
    usual_length={"batches": 40},
    races=races,
)
