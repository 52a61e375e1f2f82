"""The maze's six strategies. Arrays are any contiguous buffers of the types in strategies.h."""

from collections.abc import Sequence
from typing import Any

from looprig.core._native import ffi, lib

STRATEGIES = ("local", "global", "evade_blinky", "evade_clyde", "approach", "energizer")
PELLET: int = lib.LR_PELLET
ENERGIZER: int = lib.LR_ENERGIZER
NORMAL: int = lib.LR_NORMAL
SCARED: int = lib.LR_SCARED
DEAD: int = lib.LR_DEAD
_DOUBLES, _BYTES, _CHOICES = map(ffi.typeof, ("double[]", "uint8_t[]", "int32_t[]"))


class Strategies:
    """`tiles` have the fields of lr_tile."""

    def __init__(self, tiles: Sequence[tuple[int, int, Sequence[int]]]) -> None:
        self._tiles = ffi.new("lr_tile[]", list(tiles))

    def utilities(self, items: bytes, situation: Sequence[Any]) -> list[float]:
        """For each strategy in turn, those of the four ways. `situation` is an lr_situation."""
        assert len(items) == len(self._tiles) > situation[0] >= 0
        out = ffi.new(_DOUBLES, 4 * len(STRATEGIES))
        lib.lr_utilities(self._tiles, len(items), items, [situation], out)
        return ffi.unpack(out, len(out))


def policy(
    utilities: list[float], is_open: Sequence[bool], weights: Sequence[float]
) -> list[float]:
    """The chance of each of the four ways, given each strategy's utilities and weight."""
    assert len(utilities) == len(is_open) * len(weights)
    chances = ffi.new(_DOUBLES, 4)
    lib.lr_policy(utilities, bytes(is_open), list(weights), len(weights), chances)
    return list(chances)


class Choices:
    """Some steps, and what it costs to explain their choices with the `weights` in that buffer."""

    def __init__(self, utilities: Any, is_open: Any, choices: Any, weights: Any) -> None:
        self._steps = (
            ffi.from_buffer(_DOUBLES, utilities),
            ffi.from_buffer(_BYTES, is_open),
            ffi.from_buffer(_CHOICES, choices),
            len(choices),
            ffi.from_buffer(_DOUBLES, weights),
            len(weights),
        )
        assert (
            len(self._steps[0])
            == len(self._steps[1]) * len(weights)
            == 4 * len(choices) * len(weights)
        )
        assert len(weights) <= lib.LR_MOST_WEIGHTS

    def cost(self) -> float:
        """Minus the log likelihood."""
        return lib.lr_policy_cost(*self._steps, 0, ffi.NULL, ffi.NULL)

    def approximate(self, ridge: float, factor: Any, aim: Any) -> float:
        """The cost with a ridge. Fills in the least squares that stand for it near the weights."""
        buffers = ffi.from_buffer(_DOUBLES, factor), ffi.from_buffer(_DOUBLES, aim)
        return lib.lr_policy_cost(*self._steps, ridge, *buffers)
