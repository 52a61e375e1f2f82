"""The commands for controllers."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from looprig.cli.devices import emulate
from looprig.cli.output import Json, report, warn
from looprig.errors import DeploymentError, InputError
from looprig.files import draft

app = typer.Typer(help="Work with controllers.", no_args_is_help=True)
app.add_typer(emulate.app)

Port = Annotated[
    str | None, typer.Argument(metavar="[PORT]", help="Needed if several boards are plugged in.")
]
Ports = Annotated[list[str] | None, typer.Argument(metavar="[PORT]...")]
_tell = partial(print, flush=True)


@app.command("list")
def list_boards(ports: Ports = None, as_json: Json = False) -> None:
    """Show what runs on each port. Only known boards and named ports are sent anything."""
    from looprig.boards.tools.deploy import HOW_TO_FLASH
    from looprig.boards.tools.survey import survey
    from looprig.tables.text import aligned

    findings = survey(ports or [])
    rows = [["port", "state", "id", "firmware", "profile", "build", ""]]
    for found in findings:
        build = {True: "stale", False: "current", None: ""}[found.stale]
        cells = found.port, found.state, found.id, found.firmware, found.profile, build, found.note
        rows.append([cell or "" for cell in cells])
    nothing = f"No board is plugged in. For an Arduino, name its port. {HOW_TO_FLASH}"
    text = aligned(rows) if findings else nothing
    if any(found.state == "not asked" for found in findings):
        text += "\nTo ask one of the others, such as an Arduino, name its port. That may reset it."
    if any(found.stale for found in findings):
        text += (
            "\n`looprig device deploy --all` updates the stale boards, and keeps their profiles."
        )
    report(as_json, {"ports": [vars(finding) for finding in findings]}, text)


@app.command()
def deploy(
    ports: Ports = None,
    profile: Annotated[
        str | None,
        typer.Option(
            metavar="P",
            help="Such as hub, reward, uno or leonardo, or a file. By default, the board's own.",
        ),
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Every known board that is plugged in.")
    ] = False,
    replace_main: Annotated[
        bool,
        typer.Option("--replace-main", help="Set another main.py aside, or overwrite a sketch."),
    ] = False,
    replace_profile: Annotated[
        bool, typer.Option("--replace-profile", help="With --all: also on boards with another.")
    ] = False,
    sketch: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only write an Arduino's sketch there.")
    ] = None,
) -> None:
    """Install the firmware and a pin profile. If it is interrupted, just repeat it."""
    from looprig.boards.arduino.deploy import HOW_TO_UPLOAD
    from looprig.boards.arduino.sketch import write_sketch
    from looprig.boards.fleet import deploy_to
    from looprig.boards.tools.profile import Profile

    checked, status = Profile.find(profile) if profile else None, 0
    if sketch:
        if not checked or checked.file.board == "pico" or ports or every:
            raise InputError("--sketch needs an Arduino's --profile, and no port")
        _tell(f"Wrote {write_sketch(checked, sketch)}. {HOW_TO_UPLOAD}")
        return
    if every and ports:
        raise InputError("give either ports or --all")
    if replace_profile and not profile:
        raise InputError("--replace-profile needs --profile")
    replacing = {"replace_main": replace_main, "replace_profile": replace_profile or not every}
    for port in ports or (_plugged_in(real=True) if every else [_the_port(None, real=True)]):
        try:
            board = deploy_to(port, checked, _tell, **replacing)
        except (InputError, DeploymentError) as error:
            warn([str(error)])
            status = max(status, 2 if isinstance(error, InputError) else 1)
        else:
            stamps = f"edges are stamped by {board.capture}, within {board.stamp_error_us} µs"
            _tell(f"{port}: {board.id} runs {board.firmware} as a {board.profile}; {stamps}")
            if kept := ", ".join(board.calibration):
                _tell(f"{port}: keeps the calibration of {kept}; renew it if that part has changed")
    raise typer.Exit(status)


@app.command()
def assign(
    ports: Ports = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Gets the table.")] = Path("seats.toml"),
    seats: Annotated[
        int | None, typer.Option(min=1, max=256, help="By default, one for each board.")
    ] = None,
) -> None:
    """Press each controller in turn, to label it and write the table of seats."""
    import asyncio

    from looprig.boards.tools.assign import assign, seat_table

    ports = ports or _plugged_in()
    with draft(out) as file:
        file.write(seat_table(asyncio.run(assign(ports, seats, _tell))).encode())
    _tell(f"Wrote {out}. Put it in your experiment file, in place of the people's seats.")


@app.command()
def monitor(
    port: Port = None,
    as_json: Json = False,
    duration: Annotated[
        float | None, typer.Option(metavar="S", min=0, help="Stop after this many seconds.")
    ] = None,
) -> None:
    """Show a board's levels, stick, bounces and link, live."""
    import asyncio

    from looprig.cli.devices.dashboard import Dashboard
    from looprig.cli.devices.monitor import JsonLines, watch

    asyncio.run(watch(_the_port(port), JsonLines() if as_json else Dashboard(), duration))


@app.command()
def calibrate(
    port: Port = None,
    valve: Annotated[bool, typer.Option("--valve", help="Weigh a valve's pulses instead.")] = False,
    output: Annotated[str, typer.Option(help="The valve's name in the profile.")] = "valve",
    width_ms: Annotated[float, typer.Option(min=0.01, help="Of each pulse.")] = 50,
    pulses: Annotated[int, typer.Option(min=1, max=10_000)] = 100,
    density: Annotated[float, typer.Option(min=0.1, max=10, help="Of the liquid, in g/ml.")] = 1,
) -> None:
    """Measure a stick's centre, range and dead zone. The board keeps the result."""
    import asyncio
    from dataclasses import asdict

    from looprig.boards.link.identify import store_calibration
    from looprig.boards.tools.calibrate import fire_valve, measure_stick

    port = _the_port(port)
    if math.isnan(width_ms + density) or math.isinf(width_ms):
        raise InputError("--width-ms and --density need finite numbers")
    if not valve:
        stick = asyncio.run(measure_stick(port, _tell))
        store_calibration(port, "stick", asdict(stick))
        _tell(
            f"Kept: centre {stick.centre}, {stick.low} to {stick.high}, dead zone {stick.dead_zone}"
        )
        return
    typer.confirm(f"Tare a cup under the spout. Fire {pulses} pulses?", default=True, abort=True)
    width_us = asyncio.run(fire_valve(port, output, width_ms, pulses))
    ml = float(f"{typer.prompt('Grams in the cup', value_proc=_grams) / density / pulses:.5g}")
    store_calibration(port, output, {"width_us": width_us, "ml": ml})
    _tell(f"Kept: {output} gives {ml} ml for each pulse of {width_ms:g} ms")


@app.command()
def conform(
    port: Port = None,
    press: Annotated[bool, typer.Option("--press", help="Have each button pressed.")] = False,
    fire: Annotated[
        str | None, typer.Option(metavar="OUTPUT", help="An output that may be pulsed.")
    ] = None,
    jumper: emulate.Jumpers = None,
    emulated: Annotated[
        bool, typer.Option("--emulated", help="The board runs slower than real time.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check any controller against the protocol, rule by rule."""
    from collections import Counter
    from contextlib import closing

    from looprig.boards.conform import Verdict, conform
    from looprig.boards.conform.examiner import Options
    from looprig.boards.conform.port import PortWire

    ask = (lambda request: warn([request])) if press else None
    options = Options(fire, ask, emulated, emulate.parse_jumpers(jumper))
    verdicts: list[Verdict] = []
    with closing(PortWire(_the_port(port))) as wire:
        for verdict in conform(wire, options):
            verdicts.append(verdict)
            if not as_json:
                detail = f" ({verdict.detail})" if verdict.detail and not verdict.unchecked else ""
                _tell(f"{verdict.result.upper()}  {verdict.rule}{detail}")
    counts = Counter(verdict.result for verdict in verdicts)
    summary = (
        f"Rules kept: {counts['pass']}, broken: {counts['fail']}, not tried: {counts['skip']}."
    )
    if unchecked := [verdict for verdict in verdicts if verdict.unchecked]:
        summary += "\n\nNot checked, and how you can check it:"
        summary += "".join(f"\n- {verdict.rule}\n    {verdict.detail}" for verdict in unchecked)
    report(as_json, {"rules": [vars(verdict) for verdict in verdicts]}, summary)
    raise typer.Exit(1 if counts["fail"] else 0)


def _plugged_in(real: bool = False) -> list[str]:
    from looprig.boards.link.discovery import VIRTUAL, list_ports
    from looprig.boards.tools.deploy import HOW_TO_FLASH

    found = [port for port in list_ports() if port.is_supported]
    if not (names := [port.name for port in found if not (real and port.label == VIRTUAL)]):
        raise InputError(
            f"no Pico with MicroPython is plugged in. For an Arduino, name its port. {HOW_TO_FLASH}"
        )
    return names


def _the_port(named: str | None, real: bool = False) -> str:
    if named:
        return named
    if len(names := _plugged_in(real)) > 1:
        raise InputError(f"several boards are plugged in; name one: {', '.join(names)}")
    return names[0]


def _grams(typed: str) -> float:
    try:
        grams = float(typed.lower().removesuffix("g").replace(",", "."))
    except ValueError:
        grams = math.nan
    if not 0 < grams < 10_000:
        raise typer.BadParameter("type the weight as a number above 0, such as 2.15")
    return grams
