"""Lays out subjects' histories, for a terminal and as a page with learning curves."""

import json
from collections.abc import Iterator, Sequence
from datetime import timedelta

from looprig.analysis.reporting.report import BLUE, GREY, VERMILION, Report, literal, panels
from looprig.subjects.history import Day, History, Run
from looprig.tables.text import aligned

Rows = list[list[str]]
_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS, _MOST_CURVES = 60, 12
_MARGIN = timedelta(days=1)


def overview(histories: Sequence[History]) -> str:
    """A table for a terminal, with a line for each subject."""
    rows = [["Subject", "Species", "Sex", "Born", "Weight", "Today", "Last session", ""]]
    for history in histories:
        weighed = [day for day in history.days if day.weight_g]
        weight = f"{weighed[-1].weight_g:g} g on {weighed[-1].day}" if weighed else ""
        last = f"{history.runs[-1].day}, {history.runs[-1].visit.task}" if history.runs else ""
        facts = [
            str(fact or "") for fact in (history.code, history.species, history.sex, history.born)
        ]
        last = "now" if history.is_in_a_session else last
        rows.append(
            [*facts, weight, f"{history.days[-1].total_ml:.4g} ml", last, history.days[-1].warning]
        )
    return aligned(rows)


def as_text(history: History) -> str:
    """One subject's history, for a terminal."""
    curves = [
        [f"{task}: {name}", _bars(list(values.values())), f"{list(values.values())[-1]:.3g}"]
        for (task, name), values in _curves(history.runs).items()
    ]
    parts = [*_sections(history), ("Learning curves", [["Measure", "By run", "Last"], *curves])]
    tables = (f"{title}\n{aligned(rows)}" for title, rows in parts if len(rows) > 1)
    return "\n\n".join([_lead(history), *tables])


def as_report(history: History) -> Report:
    """One subject's history as a page, with its learning curves."""
    report = Report(history.code, _lead(history))
    if curves := dict(list(_curves(history.runs).items())[:_MOST_CURVES]):
        figure, axes = panels(len(curves))
        for ax, ((task, name), values) in zip(axes, curves.items(), strict=True):
            ax.plot(list(values), list(values.values()), "o-", color=BLUE)
            ax.set(title=literal(name), xlabel=literal(f"Run of {task}"))
            ax.locator_params("x", integer=True, min_n_ticks=1)
        report.heading("Learning curves")
        report.figure(figure, "The mean of each outcome, or its share of the trials, in each run.")
    if any(day.weight_g or day.total_ml for day in history.days):
        report.heading("Weight and liquid")
        _plot_days(report, history.days)
    for title, rows in _sections(history):
        if len(rows) > 1:
            report.table(title, rows[0], rows[1:])
    return report


def _lead(history: History) -> str:
    facts = (
        history.species,
        history.sex and f"sex {history.sex}",
        history.born and f"born {history.born}",
    )
    known = ", ".join(filter(None, (history.code, *facts)))
    return f"{known}.{' In a session now.' if history.is_in_a_session else ''}"


def _sections(history: History) -> Iterator[tuple[str, Rows]]:
    days = [["Day", "Weight (g)", "Valves (ml)", "By hand", "Corrected by", "In all", ""]]
    for day in history.days:
        amounts = day.weight_g, day.valves_ml, day.by_hand_ml, day.correction_ml
        cells = [f"{amount:.6g}" if amount else "" for amount in amounts]
        days.append([str(day.day), *cells, f"{day.total_ml:.6g}", day.warning])
    yield "Days", days

    runs = [["Run", "Day", "Time", "Task", "Rig", "Trials", "Task's progress at the end", "Record"]]
    for number, run in enumerate(history.runs, 1):
        visit, when = run.visit, f"{run.began:%H:%M}{', resumed' if run.is_resumed else ''}"
        progress = "; ".join(f"{name} {value}" for name, value in visit.progress.items())
        where = visit.task, visit.rig, str(visit.trials), progress, visit.record
        runs.append([str(number), str(run.day), when, *where])
    yield "Sessions", runs

    kept = [
        [task, key, json.dumps(value, ensure_ascii=False)[:200]]
        for task, memory in history.memory.items()
        for key, value in memory.items()
    ]
    yield "Memory", [["Task", "Key", "Value"], *kept]

    entries = [["Entered", "By", "For", "What", "Value", "Was", "Why"]]
    for entry in history.entries:
        values = (
            f"{v:.6g}" if isinstance(v, float) else str(v or "") for v in (entry.value, entry.was)
        )
        when = f"{entry.entered:%Y-%m-%d %H:%M}"
        entries.append([when, entry.who, str(entry.day), entry.kind, *values, entry.why or ""])
    yield "Entries and corrections", entries


def _curves(runs: Sequence[Run]) -> dict[tuple[str, str], dict[int, float]]:
    """For each task and measure, its value by the run's number. A share may be 0."""
    played = {number: run.visit for number, run in enumerate(runs, 1) if run.visit.trials}
    curves: dict[tuple[str, str], dict[int, float]] = {}
    for task, name in dict.fromkeys(
        (visit.task, name) for visit in played.values() for name in visit.measures
    ):
        curves[task, name] = {
            number: visit.measures.get(name, 0)
            for number, visit in played.items()
            if visit.task == task and (name in visit.measures or " = " in name)
        }
    return curves


def _bars(values: list[float]) -> str:
    least, most = min(0, *values), max(values)
    steps = (round((value - least) / (most - least or 1) * (len(_BARS) - 1)) for value in values)
    return "".join(_BARS[step] for step in steps)[-_MOST_BARS:]


def _plot_days(report: Report, days: Sequence[Day]) -> None:
    """Liquid and weight each have a plot only if some has been entered."""
    dates, weighed = [day.day for day in days], [day for day in days if day.weight_g]
    has_liquid = any(day.total_ml or day.least_ml for day in days)
    figure, axes = panels(has_liquid + bool(weighed), columns=2, width=5)
    caption = "The weight on each day that it was entered."
    if has_liquid:
        colours = [VERMILION if day.warning else BLUE for day in days]
        axes[0].bar(dates, [day.total_ml for day in days], color=colours)
        axes[0].plot(dates, [day.least_ml or None for day in days], "_", color=GREY, markersize=14)
        axes[0].set(ylabel="Liquid (ml)")
        caption = "A red bar is a day with too little or too much. Dashes mark the least."
    if weighed:
        weights_g = [day.weight_g for day in weighed]
        axes[-1].plot([day.day for day in weighed], weights_g, "o-", color=BLUE)
        axes[-1].set(ylabel="Weight (g)")
    ticks = dates[:: len(dates) // 6 + 1]
    for ax in axes:
        ax.set_xticks(ticks, [str(day) for day in ticks])
        ax.set_xlim(dates[0] - _MARGIN, dates[-1] + _MARGIN)
        ax.tick_params("x", labelrotation=30)
    report.figure(figure, caption)
