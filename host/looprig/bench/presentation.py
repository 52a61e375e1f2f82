"""Shows a benchmark's result: as rows for a terminal, and as an HTML report."""

import gzip
from typing import Any

import numpy as np
import pandas as pd

from looprig.analysis.reporting.report import BLUE, GREY, ORANGE, Report, panels
from looprig.bench.results import Result, Timing

_HEADER = ["", "n", "lost", "p50 µs", "p99 µs", "max µs", "p50 ratio", "p99 ratio"]
_MOST_POINTS = 20_000
_LEGEND_ABOVE = {
    "loc": "lower center",
    "bbox_to_anchor": (0.5, 0.96),
    "ncols": 2,
    "frameon": False,
    "fontsize": 7,
    "markerscale": 3,
    "handlelength": 1,
    "columnspacing": 0.8,
}


def rows(result: Result) -> list[list[str]]:
    """With the header first. Without any baseline, there are no columns of ratios."""
    table = [_HEADER]
    for timing in result.timings.values():
        table.append([*_cells(timing.label, timing), *(_ratio(timing, p) for p in (50, 99))])
        if timing.baseline:
            table.append([*_cells(f"  against {timing.baseline.label}", timing.baseline), "", ""])
    return table if _has_baselines(result) else [row[:-2] for row in table]


def facts(result: Result) -> list[list[str]]:
    """The result's figures and its rig, as rows of a name and a value."""
    pairs = {**result.figures, **result.rig}.items()
    return [
        [key.replace("_", " "), value if isinstance(value, str) else f"{value:.5g}"]
        for key, value in pairs
    ]


def html(result: Result) -> bytes:
    """The result as a report."""
    report = Report(f"looprig bench {result.benchmark}", result.headline)
    header, *body = rows(result)
    report.table("Timings", header, body)
    if _has_baselines(result):
        report.paragraph(
            "A ratio is ours to the baseline's in one round; the median of the rounds."
        )
    timings = [
        timing for timing in result.timings.values() if timing.percentile_us(100) is not None
    ]
    start_s = min((float(timing.times_s.min()) for timing in timings), default=0)

    for title, draw, caption in (
        ("Distributions", _distribution, "The share of samples above each value."),
        ("Over time", lambda ax, timing: _course(ax, timing, start_s), "Each dot is one sample."),
    ):
        report.heading(title)
        figure, axes = panels(max(1, len(timings)))
        for ax, timing in zip(axes, timings, strict=False):
            draw(ax, timing)
            ax.set_title(timing.label, fontsize=9, pad=18)
            if timing.baseline:
                ax.legend(**_LEGEND_ABOVE)
        report.figure(figure, caption)

    report.table("The rig", ["", ""], facts(result))
    report.heading("For a paper's methods")
    report.paragraph(result.methods)
    report.heading("Raw samples")
    report.download("samples.csv.gz", gzip.compress(_samples(result, start_s).encode(), 3))
    return report.html()


def _has_baselines(result: Result) -> bool:
    return any(timing.baseline for timing in result.timings.values())


def _cells(label: str, timing: Timing) -> list[str]:
    levels = (timing.percentile_us(percent) for percent in (50, 99, 100))
    numbers = ["" if us is None else f"{us:.0f}" if abs(us) >= 10 else f"{us:.1f}" for us in levels]
    return [label, str(len(timing.samples_us)), str(timing.lost), *numbers]


def _ratio(timing: Timing, percent: int) -> str:
    return "" if (ratio := timing.ratio(percent)) is None else f"{ratio:.2f}"


def _series(timing: Timing) -> list[tuple[Timing, str, str]]:
    ours = [(timing, BLUE, "looprig")]
    return [*ours, (timing.baseline, ORANGE, timing.baseline.label)] if timing.baseline else ours


def _distribution(ax: Any, timing: Timing) -> None:
    if timing.is_signed:
        values_ms = np.sort(timing.samples_us[~np.isnan(timing.samples_us)]) / 1000
        above = 1 - np.arange(len(values_ms)) / len(values_ms)
        ax.plot(values_ms, above, color=BLUE, drawstyle="steps-pre")
        ax.set(xlabel="time (ms)", ylabel="share above")
        return
    for series, colour, label in _series(timing):
        values = np.sort(series.samples_us[~np.isnan(series.samples_us)])
        above = 1 - np.arange(len(values)) / max(1, len(values))
        ax.plot(np.maximum(values, 0.1), above, color=colour, label=label, drawstyle="steps-pre")
    for share in (0.5, 0.01):
        ax.axhline(share, color=GREY, linewidth=0.5, linestyle=":")
    ax.set(xscale="log", yscale="log", xlabel="time (µs)", ylabel="share above")
    _label_plainly(ax, "x")


def _course(ax: Any, timing: Timing, start_s: float) -> None:
    if timing.is_signed:
        ax.plot(timing.times_s - start_s, timing.samples_us / 1000, ".", markersize=3, color=BLUE)
        ax.set(xlabel="time in the run (s)", ylabel="time (ms)")
        return
    for series, colour, label in _series(timing):
        # Thinning must not hide the worst, so each dot of a long run is the largest of its stretch.
        stretch = np.arange(len(series.times_s)) // -(-max(1, len(series.times_s)) // _MOST_POINTS)
        dots = pd.DataFrame({"s": series.times_s - start_s, "us": series.samples_us})
        dots = dots.groupby(stretch).max()
        ax.plot(dots["s"], dots["us"].clip(lower=0.1), ".", markersize=2, color=colour, label=label)
    ax.set(yscale="log", xlabel="time in the run (s)", ylabel="time (µs)")
    _label_plainly(ax, "y")


def _label_plainly(ax: Any, time_axis: str) -> None:
    """Times in whole decades, and all ticks as ordinary numbers."""
    low, high = np.log10(getattr(ax, f"get_{time_axis}lim")())
    ax.set(**{f"{time_axis}lim": (10 ** np.floor(low), 10 ** np.ceil(high))})
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")


def _samples(result: Result, start_s: float) -> str:
    tables = [
        pd.DataFrame({"timing": key, "of": label, "round": series.rounds}).assign(
            time_s=series.times_s - start_s, sample_us=series.samples_us
        )
        for key, timing in result.timings.items()
        for series, _, label in _series(timing)
    ]
    return pd.concat(tables).round(6).to_csv(index=False)
