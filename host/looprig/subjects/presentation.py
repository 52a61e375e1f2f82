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
    rows = [["Subject", "Species", "Sex", "Born", "Weight", "Today", "Last session", ""]]
    for it in histories:
        weighed = [day for day in it.days if day.weight_g]
        weight = f"{weighed[-1].weight_g:g} g on {weighed[-1].day}" if weighed else ""
        last = f"{it.runs[-1].day}, {it.runs[-1].visit.task}" if it.runs else ""
        facts = [str(fact or "") for fact in (it.code, it.species, it.sex, it.born)]
        last = "now" if it.is_in_a_session else last
        rows.append([*facts, weight, f"{it.days[-1].total_ml:.4g} ml", last, it.days[-1].warning])
    return aligned(rows)


def as_text(history: History) -> str:
    curves = [
        [f"{task}: {name}", _bars(list(values.values())), f"{list(values.values())[-1]:.3g}"]
        for (task, name), values in _curves(history.runs).items()
    ]
    parts = [*_sections(history), ("Learning curves", [["Measure", "By run", "Last"], *curves])]
    tables = (f"{title}\n{aligned(rows)}" for title, rows in parts if len(rows) > 1)
    return "\n\n".join([_lead(history), *tables])


def as_report(history: History) -> Report:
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


def _lead(it: History) -> str:
    facts = it.species, it.sex and f"sex {it.sex}", it.born and f"born {it.born}"
    known = ", ".join(filter(None, (it.code, *facts)))
    return f"{known}.{' In a session now.' if it.is_in_a_session else ''}"


def _sections(history: History) -> Iterator[tuple[str, Rows]]:
    days = [["Day", "Weight (g)", "Valves (ml)", "By hand", "Corrected by", "In all", ""]]
    for it in history.days:
        amounts = it.weight_g, it.valves_ml, it.by_hand_ml, it.correction_ml
        cells = [f"{amount:.6g}" if amount else "" for amount in amounts]
        days.append([str(it.day), *cells, f"{it.total_ml:.6g}", it.warning])
    yield "Days", days

    runs = [["Run", "Day", "Time", "Task", "Rig", "Trials", "Task's progress at the end", "Record"]]
    for number, it in enumerate(history.runs, 1):
        visit, when = it.visit, f"{it.began:%H:%M}{', resumed' if it.is_resumed else ''}"
        progress = "; ".join(f"{name} {value}" for name, value in visit.progress.items())
        where = visit.task, visit.rig, str(visit.trials), progress, visit.record
        runs.append([str(number), str(it.day), when, *where])
    yield "Sessions", runs

    kept = [
        [task, key, json.dumps(value, ensure_ascii=False)[:200]]
        for task, memory in history.memory.items()
        for key, value in memory.items()
    ]
    yield "Memory", [["Task", "Key", "Value"], *kept]

    entries = [["Entered", "By", "For", "What", "Value", "Was", "Why"]]
    for it in history.entries:
        values = (f"{v:.6g}" if isinstance(v, float) else str(v or "") for v in (it.value, it.was))
        when = f"{it.entered:%Y-%m-%d %H:%M}"
        entries.append([when, it.who, str(it.day), it.kind, *values, it.why or ""])
    yield "Entries and corrections", entries


def _curves(runs: Sequence[Run]) -> dict[tuple[str, str], dict[int, float]]:
    """For each task and measure, its value by the run's number. A share may be 0."""
    played = {number: run.visit for number, run in enumerate(runs, 1) if run.visit.trials}
    curves: dict[tuple[str, str], dict[int, float]] = {}
    for task, name in dict.fromkeys(
        (it.task, name) for it in played.values() for name in it.measures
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
    weighed = [it for it in days if it.weight_g]
    figure, axes = panels(1 + bool(weighed), columns=2, width=5)
    dates = [it.day for it in days]
    axes[0].bar(
        dates,
        [it.total_ml for it in days],
        color=[VERMILION if it.warning else BLUE for it in days],
    )
    axes[0].plot(dates, [it.least_ml or None for it in days], "_", color=GREY, markersize=14)
    axes[0].set(ylabel="Liquid (ml)")
    if weighed:
        axes[1].plot([it.day for it in weighed], [it.weight_g for it in weighed], "o-", color=BLUE)
        axes[1].set(ylabel="Weight (g)")
    for ax in axes:
        ax.set_xticks(
            dates[:: len(dates) // 6 + 1], [str(it) for it in dates[:: len(dates) // 6 + 1]]
        )
        ax.set_xlim(dates[0] - _MARGIN, dates[-1] + _MARGIN)
        ax.tick_params("x", labelrotation=30)
    report.figure(figure, "A red bar is a day with too little or too much. Dashes mark the least.")
