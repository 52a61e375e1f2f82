"""The command that prepares a covert agent: timing."""

from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from looprig.cli.output import say, warn
from looprig.cli.records import SessionFile
from looprig.files import draft

app = typer.Typer()
_ENOUGH_DELAYS = 10


@app.command()
def timing(
    session: SessionFile,
    out: Annotated[Path, typer.Option(metavar="TIMING.json", help="The file to create.")],
    seat: Annotated[int | None, typer.Option(min=0, help="Whose, if several played.")] = None,
) -> None:
    """Save when a person pressed and answered, so that an agent can keep their timing."""
    from looprig.cohort.timings import timing_of

    with draft(out) as file:
        timing = timing_of(session, seat)
        file.write(timing.model_dump_json().encode())
    lines = [f"Wrote {out}."]
    for delays_s, span in (
        (timing.first_s, "from an onset"),
        (timing.between_s, "from the move before"),
    ):
        if delays_s:
            lines.append(f"Delays {span}: {len(delays_s)}, median {median(delays_s):.3f} s.")
    say("\n".join(lines))
    if len(timing.first_s) < _ENOUGH_DELAYS:
        warn(["with so few delays from an onset, the agent will be more even than the person"])
