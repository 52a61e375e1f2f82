"""Learning and reusing task sets on four buttons (Collins and Koechlin 2012)."""

from looprig.experiment.paradigm import Paradigm
from looprig.tasks.tasksets.agents import AGENTS
from looprig.tasks.tasksets.rules import TaskSets

PARADIGM = Paradigm.in_package(
    __name__, TaskSets, AGENTS, former_settings={"announcement_s": 0.0, "correction_s": 0.0}
)
