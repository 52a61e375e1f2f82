"""Lets a policy play an environment in that environment's own spaces."""

from copy import deepcopy
from typing import Any

import numpy as np

from looprig.agents.agent import Hold, Move, Reach
from looprig.errors import InputError
from looprig.tasks.environment.hands import WAYS, axes_of, grips_of
from looprig.tasks.environment.view import View


class OwnSpaces:
    """An action becomes what a person would do for it."""

    def __init__(self, task: Any, seat: int) -> None:
        world, settings = task.world, task.fitted_settings
        self.observation_space = world.observation_spaces[seat]
        self.action_space = world.action_spaces[seat]
        self.observation_names: list[str] = []
        self._buttons, self._stick, self._axes = task.buttons, task.stick, axes_of(settings)
        grips = {} if self._axes else {(): settings.idle, **grips_of(settings)}
        self._grips = [(grip, world.action(seat, action)) for grip, action in grips.items()]

    def observation(self, view: View) -> Any:
        """The environment's own observation, as a copy."""
        return deepcopy(view.observation)

    def episode(self, view: View) -> int | None:
        """The episode that is being played, or None between them."""
        return view.episode if view.phase == "playing" else None

    def moves(self, seat: int, action: Any, time_ns: int) -> list[Move]:
        """The presses, or the move of the stick, that make this action."""
        if self._axes:
            return [Reach(seat, self._stick, time_ns, 1000, [self._deflection(action)])]
        grip = next((grip for grip, known in self._grips if np.array_equal(known, action)), None)
        if grip is None:
            raise InputError(f"the action {action} has no button or way in the settings; add one")
        if self._stick:
            x, y = (sum(WAYS[way][axis] for way in grip) for axis in (0, 1))
            return [Reach(seat, self._stick, time_ns, 1000, [(x, y)])]
        return [Hold(seat, button, button in grip, time_ns) for button in self._buttons]

    def _deflection(self, action: Any) -> tuple[float, float]:
        low, high, deflection = self.action_space.low, self.action_space.high, [0.0, 0.0]
        shares = (2 * np.ravel(action) - low - high) / (high - low)
        for (axis, sign), share in zip(self._axes, shares, strict=True):
            deflection[axis] = sign * float(share)
        return deflection[0], deflection[1]
