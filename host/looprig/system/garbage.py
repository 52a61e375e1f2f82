"""Keeps Python's garbage collector from searching where there is nothing to find."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = 1_000_000  # new objects between two collections


@contextmanager
def seldom_collected() -> Iterator[None]:
    """For reading a record, which makes millions of objects and hardly any cycles."""
    usual = gc.get_threshold()
    gc.set_threshold(_SELDOM)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def frozen_heap() -> Iterator[None]:
    """A full collection would take milliseconds to look through all that start-up has left."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
