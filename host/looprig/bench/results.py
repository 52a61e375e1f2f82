"""What a benchmark found: timings with their raw samples, each beside its baseline."""

import os
import platform
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

_MOST_SAMPLES_IN_JSON = 100_000


@dataclass(frozen=True)
class Timing:
    """A sample is NaN if its stimulus was lost. `times_s` say when each was taken.

    If it `is_signed`, it is a difference that may be negative.
    """

    label: str
    samples_us: np.ndarray
    times_s: np.ndarray
    rounds: np.ndarray
    baseline: "Timing | None" = None
    is_signed: bool = False

    @classmethod
    def of(
        cls,
        label: str,
        samples_ns: ArrayLike,
        times_ns: ArrayLike,
        rounds: ArrayLike = 0,
        baseline: "Timing | None" = None,
        is_signed: bool = False,
    ) -> Self:
        """From samples and their times in nanoseconds. A lost sample is NaN."""
        samples_us, times_s = np.asarray(samples_ns, float) / 1e3, np.asarray(times_ns, float) / 1e9
        rounds = np.broadcast_to(rounds, times_s.shape)
        return cls(label, samples_us, times_s, rounds, baseline, is_signed)

    @property
    def lost(self) -> int:
        """How many samples never arrived."""
        return int(np.isnan(self.samples_us).sum())

    def percentile_us(self, percent: float, in_round: int | None = None) -> float | None:
        """Of all samples, or of one round's. None if there are none."""
        samples = self.samples_us if in_round is None else self.samples_us[self.rounds == in_round]
        samples = samples[~np.isnan(samples)]
        return float(np.percentile(samples, percent)) if len(samples) else None

    def ratio(self, percent: float) -> float | None:
        """Ours to the baseline's: the median over the rounds."""
        if self.baseline is None:
            return None
        pairs = [
            (self.percentile_us(percent, number), self.baseline.percentile_us(percent, number))
            for number in np.unique(self.rounds)
        ]
        ratios = [ours / theirs for ours, theirs in pairs if ours is not None and theirs]
        return float(np.median(ratios)) if ratios else None

    def facts(self) -> dict[str, Any]:
        """What `--json` gives of it."""
        levels = {"p50_us": 50, "p99_us": 99, "max_us": 100}
        facts: dict[str, Any] = {
            "label": self.label,
            "count": len(self.samples_us),
            "lost": self.lost,
        }
        facts |= {name: self.percentile_us(percent) for name, percent in levels.items()}
        if self.baseline:
            facts |= {"ratio_p50": self.ratio(50), "ratio_p99": self.ratio(99)}
            facts["baseline"] = self.baseline.facts()
        if len(self.samples_us) <= _MOST_SAMPLES_IN_JSON:
            facts["samples_us"] = [None if np.isnan(us) else us for us in self.samples_us.tolist()]
        return facts


@dataclass(frozen=True)
class Result:
    """A limit applies to the timing with the key `checked`. With a `fault`, any limit fails."""

    benchmark: str
    headline: str
    rig: dict[str, str]
    timings: dict[str, Timing]
    checked: str
    methods: str
    figures: dict[str, float | str] = field(default_factory=dict)
    fault: str | None = None

    def facts(self) -> dict[str, Any]:
        """What `--json` gives of it."""
        return {
            **vars(self),
            "timings": {key: timing.facts() for key, timing in self.timings.items()},
        }

    def failure(self, max_p99_ms: float) -> str | None:
        """Any loss fails too, since a lost press has no latency to count."""
        if self.fault:
            return self.fault
        timing = self.timings[self.checked]
        p99_us = timing.percentile_us(99)
        if timing.lost or p99_us is None:
            return f"{timing.label}: {timing.lost} of {len(timing.samples_us)} were lost"
        if p99_us > max_p99_ms * 1000:
            return f"{timing.label}: p99 is {p99_us / 1000:.3f} ms, over {max_p99_ms:g} ms"
        return None


def in_words(timing: Timing) -> str:
    """The timing as a methods paragraph states it."""
    p50, p99, most = ((timing.percentile_us(percent) or 0) / 1000 for percent in (50, 99, 100))
    count = len(timing.samples_us)
    return (
        f"median {p50:.3f} ms, 99th percentile {p99:.3f} ms, maximum {most:.3f} ms "
        f"(n = {count}, {timing.lost} lost)"
    )


def this_machine() -> dict[str, str]:
    """The kind of computer, and not its name."""
    system = f"{platform.system()} {platform.release()}"
    return {
        "machine": f"{_processor()}, {os.cpu_count()} cores, {system}",
        "software": f"looprig {version('looprig')}, Python {platform.python_version()}",
    }


def _processor() -> str:
    try:
        with open("/proc/cpuinfo", encoding="utf-8") as lines:  # noqa: PTH123
            return next(line.split(":")[1].strip() for line in lines if "model name" in line)
    except (OSError, StopIteration):
        return platform.processor() or platform.machine()
