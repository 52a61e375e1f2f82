"""The command line. Each command imports what it needs when it runs, so that help is quick."""

import io
import signal
import sys
from typing import Annotated

import typer

from looprig.cli import bench, experiments, lab, models, records, science, selftest, study, subjects
from looprig.cli.devices import device
from looprig.cli.output import warn
from looprig.errors import InputError

app = typer.Typer(
    help="Real-time behavioural experiments in which people and models share one loop.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(experiments.app)
app.add_typer(records.app)
app.add_typer(science.app)
app.add_typer(models.app)
app.add_typer(selftest.app)
app.add_typer(lab.app)
app.add_typer(subjects.app, name="subjects")
app.add_typer(study.app, name="study")
app.add_typer(device.app, name="device")
app.add_typer(bench.app, name="bench")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"looprig {version('looprig')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    """Runs the command line, and shows an InputError as a message without a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write to files in a code page, and a file's name need not be text.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed
    try:
        app(prog_name="looprig")
    except InputError as error:
        warn([str(error)])
        sys.exit(2)
    except OSError as error:
        warn([f"{error.filename}: {error.strerror}" if error.filename else str(error)])
        sys.exit(2)
