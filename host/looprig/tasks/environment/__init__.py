"""Any environment of Gymnasium or PettingZoo, played by people and models."""

from importlib.resources import files

from looprig.experiment.paradigm import Paradigm
from looprig.tasks.environment.agents import AGENTS
from looprig.tasks.environment.fitting import task_for
from looprig.tasks.environment.rules import Environment

PARADIGM = Paradigm(
    Environment,
    AGENTS,
    template=files(__name__).joinpath("template.toml").read_text(encoding="utf-8"),
    task_for=task_for,
    interface=f"{__name__}.interface:OwnSpaces",
    why_replays_differ="the environment is not reproducible from its seed, so its sessions can "
    "be played and exported, but not replayed or resumed",
)
