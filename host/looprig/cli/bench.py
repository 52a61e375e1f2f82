"""The commands that measure timing."""

import math
import signal
import sys
from collections.abc import Callable
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from looprig.cli.output import Html, Json, report, telling_operator, warn
from looprig.errors import InputError
from looprig.files import draft
from looprig.tables.text import aligned

if TYPE_CHECKING:
    from looprig.bench.results import Result

app = typer.Typer(help="Measure a rig's timing.", no_args_is_help=True)


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("give a finite number")
    return value


File = Annotated[
    Path | None, typer.Argument(metavar="[FILE]", help="Measure the boards of this experiment.")
]
Limit = Annotated[
    float | None, typer.Option(min=0, callback=_finite, help="Fail above this, or on any loss.")
]
Duration = Annotated[float, typer.Option(metavar="S", min=1, max=3600, callback=_finite)]
Wire = Annotated[str, typer.Option(metavar="OUTPUT=BUTTON", help="With FILE: the jumper's ends.")]


@app.command()
def latency(
    file: File = None,
    presses: Annotated[int, typer.Option(min=4, max=100_000, help="In each round.")] = 200,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="Without FILE.")] = 5,
    agents: Annotated[int, typer.Option(min=0, max=252, help="Without FILE.")] = 7,
    jumper: Wire = "sync=button0",
    loop: Annotated[
        str | None, typer.Option(metavar="OUTPUT", help="With FILE: answer each press here too.")
    ] = None,
    headless: Annotated[
        bool, typer.Option("--headless", help="With FILE: open no screen.")
    ] = False,
    broker: Annotated[str | None, typer.Option(metavar="mqtt://HOST:PORT")] = None,
    lsl: Annotated[
        bool, typer.Option("--lsl", help="Without FILE: compare with Lab Streaming Layer.")
    ] = False,
    max_p99_ms: Limit = None,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Time each stage from a press onwards: on a virtual board, or on your own rig."""

    def measure() -> "Result":
        from looprig.bench.rig import Jumper, measure_rig, run_rig

        if file is None:
            from looprig.bench.latency import measure_latency

            if lsl and not find_spec("pylsl"):
                raise InputError('--lsl needs pylsl; install it with pip install "looprig[lsl]"')
            return measure_latency(rounds, presses, agents, broker, lsl, _tell)
        wire = Jumper.parse(jumper)
        return measure_rig(
            run_rig(file, wire, presses, broker, loop_output=loop, headless=headless), _tell
        )

    _present(measure, max_p99_ms, html, as_json)


@app.command()
def clock(
    file: File = None,
    boards: Annotated[int, typer.Option(min=1, max=64, help="Without FILE.")] = 4,
    duration: Duration = 30,
    jumper: Wire = "sync=button0",
    max_p99_ms: Limit = None,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Measure the clock mapping's error, and the skew between boards that share an edge."""

    def measure() -> "Result":
        from looprig.bench.clock import measure_clock, measure_skew
        from looprig.bench.rig import PRESSES_PER_S, Jumper, run_rig

        if file is None:
            return measure_clock(boards, duration)
        presses = math.ceil(duration * PRESSES_PER_S)
        return measure_skew(run_rig(file, Jumper.parse(jumper), presses, None, every_board=True))

    _present(measure, max_p99_ms, html, as_json)


@app.command()
def display(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Use this experiment's sensors.")
    ] = None,
    flashes: Annotated[int, typer.Option(min=4, max=10_000)] = 200,
    store: Annotated[
        bool, typer.Option("--store", help="Keep the lags, for the sessions of FILE's rig.")
    ] = False,
    web_port: Annotated[int | None, typer.Option(min=0, max=65535)] = None,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Flash and beep on your screen, and measure durations, dropped frames, lag and jitter."""
    from looprig.bench.displays import display

    experiment = display.plan_of(file, flashes)
    if store and not experiment.file.sensors:
        raise InputError("--store needs a FILE with [photodiode] or [microphone]")
    runs: list[display.Measured] = []

    def measure() -> "Result":
        with telling_operator(as_json=True):
            runs.append(display.measure(display.run_flashes(experiment, web_port)))
        return display.result_of(runs[0])

    fault = _present(measure, None, html, as_json).fault
    warn([fault] if fault else [])
    if store:
        lags = display.store(runs[0])
        named = {"light": lags.light_s, "sound": lags.sound_s}.items()
        kept = " and ".join(f"{1000 * s:.1f} ms for {name}" for name, s in named if s is not None)
        _tell(f"The rig {experiment.file.rig!r} now has a lag of {kept}.")
    if fault:
        raise typer.Exit(1)


@app.command()
def load(
    boards: Annotated[
        int | None, typer.Option(min=1, max=32, help="With --rate: one load.")
    ] = None,
    rate: Annotated[int | None, typer.Option(min=10, max=200_000, help="Inputs a second.")] = None,
    duration: Duration = 5,
    max_p99_ms: Limit = None,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Raise virtual boards and their rates until something gives."""
    from looprig.bench.load import measure_load

    if (boards is None) != (rate is None):
        raise InputError("give --boards and --rate together, or neither")
    if max_p99_ms is not None and boards is None:
        raise InputError("--max-p99-ms checks one load; give --boards and --rate")
    step = (boards, rate) if boards and rate else None
    _present(lambda: measure_load(step, duration, _tell), max_p99_ms, html, as_json)


@app.command()
def simulate(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Simulate this experiment.")
    ] = None,
    task: Annotated[str | None, typer.Option(help="Without FILE: whose usual one.")] = None,
    rounds: Annotated[int, typer.Option(min=1, max=1000)] = 5,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Time a simulated session, and the C models against their references."""
    from looprig.bench.offline.simulation import measure_simulation, usual_experiment
    from looprig.experiment.experiment import Experiment
    from looprig.experiment.paradigm import main_task

    experiment = Experiment.read(file) if file else usual_experiment(task or main_task())
    _present(lambda: measure_simulation(experiment, rounds), None, html, as_json)


@app.command()
def record(
    times: Annotated[
        float, typer.Option(min=0.05, max=100, callback=_finite, help="Of the usual lengths.")
    ] = 1,
    as_json: Json = False,
) -> None:
    """Time loading, exporting, analysing, replaying and resuming long sessions."""
    from looprig.bench.offline.records import measure_records

    _present(lambda: measure_records(times, _tell), None, None, as_json)


@app.command()
def environment(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="By default, the main task's usual one.")
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, max=1000)] = 5,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Time an experiment as an environment, beside PettingZoo's rps_v2."""
    from looprig.bench.offline.simulation import usual_experiment
    from looprig.errors import needing_extra
    from looprig.experiment.experiment import Experiment
    from looprig.experiment.paradigm import main_task

    with needing_extra("rl", "an environment"):
        from looprig.bench.environment import measure_environment
    experiment = Experiment.read(file) if file else usual_experiment(main_task())
    _present(lambda: measure_environment(experiment, rounds), None, html, as_json)


def _tell(line: str) -> None:
    typer.echo(line, err=True)


def _present(
    measure: Callable[[], "Result"], max_p99_ms: float | None, html: Path | None, as_json: bool
) -> "Result":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that its helpers are ended too
    with draft(html) if html else nullcontext() as file:
        result = measure()
        from looprig.bench import presentation

        if file:
            file.write(presentation.html(result))
    table = aligned(presentation.rows(result))
    text = "\n\n".join([result.headline, table, aligned(presentation.facts(result))])
    failure = None if max_p99_ms is None else result.failure(max_p99_ms)
    report(as_json, result.facts() | ({} if max_p99_ms is None else {"passed": not failure}), text)
    if failure:
        warn([failure])
        raise typer.Exit(1)
    return result
