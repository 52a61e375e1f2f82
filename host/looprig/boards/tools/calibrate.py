"""Measures a stick's centre, range and dead zone, and fires a valve so that it can be weighed."""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median

from looprig.boards.link.follow import following
from looprig.boards.settings import pulse_width_us
from looprig.core.cursor import Calibration
from looprig.errors import InputError
from looprig.system.clock import now_ns
from looprig.wire.news import News, PulseOutcome, SampleBlock

Counts = tuple[int, int]

REST_S, SWEEP_S = 2, 6
_STICK_HZ = 500
_LEAST_THROW = 4000  # counts: an eighth of an ideal stick's
_SPIKE_SHARE = 0.002  # of the samples at each extreme, which the ADC may have got wrong
_SLOP = 0.04  # a released stick never comes back to quite the same place
_LARGEST_DEAD_ZONE = 0.3
_LEAST_PAUSE_S = 0.1  # for the line's pressure to recover


async def measure_stick(port: str, tell: Callable[[str], None]) -> Calibration:
    """Guides the user through resting and sweeping the stick, and returns its calibration."""
    samples: list[Counts] = []

    def take(news: News) -> None:
        if isinstance(news, SampleBlock):
            samples.extend(zip(news.x, news.y, strict=True))

    async def gather(seconds: int) -> list[Counts]:
        samples.clear()
        give_up_ns = now_ns() + 30 * seconds * 10**9
        while len(samples) < seconds * min(_STICK_HZ, most_hz):
            if now_ns() > give_up_ns:
                raise InputError(f"the board on {port} has stopped sending; plug it in again")
            await asyncio.sleep(0.02)
        return samples[:]

    async with following(port, _STICK_HZ, take) as connection:
        assert connection.link.description
        if not (most_hz := connection.link.description.stick_hz):
            raise InputError(f"the board on {port} has no stick; deploy a profile with one")
        tell(f"Leave the stick alone for {REST_S} s ...")
        rest = await gather(REST_S)
        tell(f"Now roll it round its rim, again and again, for {SWEEP_S} s ...")
        return fit_stick(rest, await gather(SWEEP_S))


def fit_stick(rest: Sequence[Counts], sweep: Sequence[Counts]) -> Calibration:
    """A calibration from the counts at rest and those of a sweep, ignoring rare spikes."""
    rest_x, rest_y = zip(*rest, strict=True)
    centre = round(median(rest_x)), round(median(rest_y))
    spikes = int(len(sweep) * _SPIKE_SHARE)
    x, y = (sorted(axis) for axis in zip(*sweep, strict=True))
    low, high = (x[spikes], y[spikes]), (x[-1 - spikes], y[-1 - spikes])
    for name, least, middle, most in zip("xy", low, centre, high, strict=True):
        if min(middle - least, most - middle) < _LEAST_THROW:
            raise InputError(
                f"the stick's {name} axis rested at {middle} and reached only {least} to {most}; "
                "check its wires, and roll it all the way round"
            )
    raw = Calibration(low, centre, high, dead_zone=0)
    radii = sorted(math.hypot(*point) for point in raw.deflections(rest_x, rest_y))
    dead_zone = round(_SLOP + 1.5 * radii[-1 - int(len(radii) * _SPIKE_SHARE)], 3)
    if dead_zone > _LARGEST_DEAD_ZONE:
        raise InputError("the stick moved while it was to rest; check its wires, and try again")
    return replace(raw, dead_zone=dead_zone)


async def fire_valve(port: str, output: str, width_ms: float, pulses: int) -> int:
    """Returns the width in microseconds. Raises unless every pulse is known to have fired."""
    outcomes: asyncio.Queue[PulseOutcome] = asyncio.Queue()

    def take(news: News) -> None:
        if isinstance(news, PulseOutcome):
            outcomes.put_nowait(news)

    async with following(port, 0, take) as connection:
        assert connection.link.description
        width_us = pulse_width_us(connection.link.description, output, width_ms)
        limits = next(
            limits for limits in connection.link.description.outputs if limits.name == output
        )
        patience_s = 2 + width_ms / 1000 / limits.duty
        for ticket in range(pulses):
            connection.link.commands.add(ticket, output, width_us, now_ns() + int(patience_s * 1e9))
            connection.flush()
            try:
                outcome = (await asyncio.wait_for(outcomes.get(), 2 * patience_s)).outcome
            except TimeoutError:
                outcome = "unknown"
            if outcome != "fired":
                raise InputError(f"pulse {ticket + 1} was {outcome}; empty the cup and start again")
            await asyncio.sleep(width_ms / 1000 + _LEAST_PAUSE_S)
    return width_us
