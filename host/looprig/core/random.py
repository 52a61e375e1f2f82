"""Random numbers, in a stream for each purpose and seat."""

from collections.abc import Iterable
from typing import Any, TypeVar

from looprig.core._native import ffi, lib

T = TypeVar("T")
NO_SEAT = -1


def seed_stream(generator: Any, seed: int, purpose: str, seat: int) -> None:
    """Seeds a generator that lives in a C structure."""
    lib.lr_random_seed(generator, seed, purpose.encode(), seat)


class Random:
    """One stream of random numbers. Drawing from it never changes what another stream gives."""

    def __init__(self, seed: int, purpose: str, seat: int = NO_SEAT) -> None:
        self._generator = ffi.new("lr_random *")
        seed_stream(self._generator, seed, purpose, seat)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A number from `low` to below `high`."""
        return low + (high - low) * lib.lr_random_uniform(self._generator)

    def below(self, bound: int) -> int:
        """A whole number from 0 to below `bound`."""
        if bound < 1:
            raise ValueError(f"there is no whole number from 0 to below {bound}")
        return lib.lr_random_below(self._generator, bound)

    def normal(self, mean: float = 0.0, sd: float = 1.0) -> float:
        """A number from a normal distribution."""
        return mean + sd * lib.lr_random_normal(self._generator)

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """A new list, in a random order."""
        pool = list(items)
        for last in range(len(pool) - 1, 0, -1):
            other = self.below(last + 1)
            pool[last], pool[other] = pool[other], pool[last]
        return pool
