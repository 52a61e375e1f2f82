"""Follows one board, and shows what it reports."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rich.live import Live

from looprig.boards.link.follow import following
from looprig.cli.devices.dashboard import Dashboard
from looprig.core.cursor import Calibration
from looprig.system.signals import on_interrupt
from looprig.wire.news import (
    ChannelBlock,
    Dropped,
    Identified,
    InputEdge,
    Loss,
    Muted,
    News,
    SampleBlock,
)

_REFRESH_S = 0.05
_RAW = Calibration(dead_zone=0)


async def watch(port: str, view: "JsonLines | Dashboard", duration_s: float | None) -> None:
    """Passes a board's news to the view, until the time is over or Ctrl-C is pressed."""
    is_over = asyncio.Event()

    def take(news: News) -> None:
        try:
            view.take(news)
        except BrokenPipeError:
            is_over.set()

    with on_interrupt(is_over.set):
        async with following(port, 1000, take) as connection:
            if duration_s is not None:
                asyncio.get_running_loop().call_later(duration_s, is_over.set)
            if isinstance(view, Dashboard):
                with Live(auto_refresh=False) as live:
                    while not is_over.is_set():
                        live.update(view.render(port, connection.link), refresh=True)
                        with suppress(TimeoutError):
                            await asyncio.wait_for(is_over.wait(), _REFRESH_S)
            await is_over.wait()


class JsonLines:
    """An axis of the stick, and a channel, is reported when its reading changes."""

    def __init__(self) -> None:
        self._deflection = (0.0, 0.0)
        self._counts: dict[str, int] = {}

    def take(self, news: News) -> None:
        """Prints what the board has reported, one JSON object to a line."""
        for line in self._lines(news):
            print(json.dumps(line), flush=True)

    def _lines(self, news: News) -> Iterator[dict[str, Any]]:
        match news:
            case InputEdge(input, value, device_us, time_ns, error_ns):
                yield _input(input, value, device_us, time_ns, error_ns)
            case SampleBlock(device_us, time_ns, error_ns, offsets_us, x, y):
                for offset_us, now in zip(offsets_us, _RAW.deflections(x, y), strict=True):
                    when = device_us + offset_us, time_ns + 1000 * offset_us, error_ns
                    for axis, before, value in zip("xy", self._deflection, now, strict=True):
                        if value != before:
                            yield _input(axis, round(value, 5), *when)
                    self._deflection = now
            case ChannelBlock(channel, device_us, time_ns, error_ns, interval_us, counts):
                for number, count in enumerate(counts):
                    if count != self._counts.get(channel.name):
                        self._counts[channel.name], after_us = count, number * interval_us
                        when = device_us + after_us, time_ns + 1000 * after_us, error_ns
                        value = channel.zero + channel.per_count * count
                        yield _input(channel.name, value, *when) | {
                            "kind": "sample",
                            "unit": channel.unit,
                        }
            case Loss(stream, from_ns, to_ns, lost, cause):
                span = {"from_ns": from_ns, "to_ns": to_ns}
                yield {"kind": "gap", "lost": lost, "stream": stream, "cause": cause, **span}
            case Muted(input):
                yield {"kind": "muted", "input": input}
            case Identified(description, boot):
                yield {**description.model_dump(mode="json"), "kind": "board", "boot": boot}
            case Dropped(reason):
                yield {"kind": "dropped", "reason": reason}
            case _:
                pass


def _input(input: str, value: float, device_us: int, time_ns: int, error_ns: int) -> dict[str, Any]:
    when = {"device_us": device_us, "time_ns": time_ns, "error_ns": error_ns}
    return {"kind": "input", "input": input, "value": value, **when}
