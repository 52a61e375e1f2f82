"""Trial-level models of the rotation task. A solution is the hand angle that hits, or NaN."""

from collections.abc import Mapping, Sequence
from typing import Any

from looprig.core._native import ffi, lib
from looprig.core.random import seed_stream


class Sampler:
    """Its parameters are those of lr_sampler."""

    def __init__(self, parameters: Mapping[str, Any], seed: int, seat: int = 0) -> None:
        self._model = ffi.new("lr_sampler *", dict(parameters))
        seed_stream(ffi.addressof(self._model, "random"), seed, "reaches", seat)

    @property
    def angle(self) -> float:
        """The angle at which the next reach sets out."""
        return self._model.angle

    def respond(self, solutions: Sequence[float], restarts: Sequence[bool]) -> list[float]:
        """Plays these trials, and returns each response. A restart begins a new chain."""
        responses = ffi.new("double[]", len(solutions))
        fresh = ffi.new(f"bool[{len(solutions)}]", list(restarts))
        lib.lr_sampler_respond(self._model, list(solutions), fresh, len(solutions), responses)
        return list(responses)


class Learner:
    """Its parameters are those of lr_learner."""

    def __init__(self, parameters: Mapping[str, Any], seed: int, seat: int = 0) -> None:
        self._model = ffi.new("lr_learner *", dict(parameters))
        seed_stream(ffi.addressof(self._model, "random"), seed, "reaches", seat)
        lib.lr_learner_plan(self._model)

    @property
    def angle(self) -> float:
        """The angle at which the next reach sets out."""
        return self._model.angle

    def respond(self, solutions: Sequence[float], restarts: Sequence[bool]) -> list[float]:
        """It never starts afresh."""
        responses = ffi.new("double[]", len(solutions))
        lib.lr_learner_respond(self._model, list(solutions), len(solutions), responses)
        return list(responses)


class Reaches:
    """Somebody's responses, to be explained by a learner."""

    def __init__(self, solutions: Sequence[float], responses: Sequence[float]) -> None:
        self._solutions = ffi.new("double[]", list(solutions))
        self._responses = ffi.new(f"double[{len(solutions)}]", list(responses))

    def log_likelihood(self, parameters: Mapping[str, Any]) -> float:
        """Of these reaches, for a state-space learner with these parameters."""
        learner, count = ffi.new("lr_learner *", dict(parameters)), len(self._solutions)
        return lib.lr_learner_log_likelihood(learner, self._solutions, self._responses, count)
