"""The models of the task-set experiment. Digits, colours and buttons count from 0."""

from array import array
from collections.abc import Mapping
from typing import Any

from looprig.core._native import ffi, lib
from looprig.core.random import seed_stream

MODELS: Mapping[str, int] = {
    "probe": lib.LR_PROBE,
    "max": lib.LR_MAX,
    "forget": lib.LR_FORGET,
    "rl": lib.LR_RL,
}
NONE: int = lib.LR_NONE
CHOOSE: int = lib.LR_CHOOSE
COLOURS: int = lib.LR_COLOURS
MOST_MONITORED: int = lib.LR_MOST_MONITORED
CHOICE_FIELDS = [name for name, _ in ffi.typeof("lr_choice").fields]
REGRESSORS = [name for name, _ in ffi.typeof("lr_insight").fields][1:]


class Mind:
    """One model, with room for so many trials since its last reset.

    `choices` are a buffer of 32-bit integers, with the CHOICE_FIELDS of each trial.
    """

    def __init__(
        self, model: str, parameters: Mapping[str, float], trials: int, seed: int = 0
    ) -> None:
        self._kind, self._room = MODELS[model], trials
        self._sets = ffi.new("lr_set[]", trials + COLOURS + 1)
        self._mind = ffi.new("lr_mind *", {"sets": self._sets})
        self._insight = ffi.new("lr_insight *")
        seed_stream(ffi.addressof(self._mind, "random"), seed, "choices", 0)
        self.reset(parameters)

    def reset(self, parameters: Mapping[str, float] | None = None) -> None:
        """Forgets all that it has learnt, and takes new parameters if any are given."""
        if parameters is not None:
            assert 1 <= parameters.get("capacity", 1) <= MOST_MONITORED
            self._mind.parameters = {"kind": self._kind, **parameters}
        lib.lr_mind_reset(self._mind)

    def see(self, digit: int, colour: int) -> None:
        """Begins a trial."""
        assert self._mind.trials < self._room
        lib.lr_mind_see(self._mind, digit, colour, self._insight)

    def choose(self) -> int:
        """Draws the button to press for the digit that it has seen."""
        return lib.lr_mind_choose(self._mind, self._insight)

    def learn(self, button: int, positive: bool) -> None:
        """Learns from the trial's press and its feedback."""
        lib.lr_mind_learn(self._mind, button, positive)

    def run(self, choices: Any) -> float:
        """Fills in the presses that are CHOOSE, and returns the log likelihood of all."""
        return self._run(choices, ffi.NULL)

    def insights(self, choices: Any) -> "array[float]":
        """Runs, and gives each trial's chances of the four buttons and then its REGRESSORS."""
        count = len(ffi.from_buffer("lr_choice[]", choices))
        insights = array("d", bytes(count * ffi.sizeof("lr_insight")))
        self._run(choices, ffi.from_buffer("lr_insight[]", insights))
        return insights

    def _run(self, choices: Any, insights: Any) -> float:
        trials = ffi.from_buffer("lr_choice[]", choices, require_writable=True)
        assert self._mind.trials + len(trials) <= self._room
        return lib.lr_mind_run(self._mind, trials, len(trials), insights)
