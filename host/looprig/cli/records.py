"""The commands that take a session file. None of them changes it."""

import json
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from looprig.cli.output import Codes, Json, Keep, MayDiffer, report, say, warn
from looprig.errors import InputError

if TYPE_CHECKING:
    from looprig.analysis.alignment import Alignment
    from looprig.record.tables.session import Session

app = typer.Typer()

SessionFile = Annotated[Path, typer.Argument(metavar="S.mcap", help="The session file.")]


class Format(StrEnum):
    """What `export` can write."""

    CSV = "csv"
    BIDS = "bids"
    NWB = "nwb"


@app.command()
def replay(
    session: SessionFile,
    verify: Annotated[
        bool, typer.Option("--verify", help="Fail unless all comes out as it was recorded.")
    ] = False,
    task: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="Your own task, from this folder.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a session's inputs through the engine again."""
    from looprig.experiment.paradigm import find_paradigm
    from looprig.offline.replay import replay
    from looprig.record.format.reader import Record

    record = Record(session)
    result = replay(record, find_paradigm(task, Path()) if task else None)
    warn(record.warnings())
    if result.rules_have_changed:
        warn([f"{session}: the task's rules have changed since it was recorded"])
    if result.difference:
        verdict = f"It differs from the record: {result.difference}."
    else:
        verdict = "It is identical to the record."
    text = f"Replayed {result.steps} steps. {verdict}\nFinal state: {json.dumps(result.state)}"
    facts = {**vars(result), "identical": not result.difference, "finished": bool(record.ending)}
    report(as_json, facts, text)
    if verify and result.difference:
        raise typer.Exit(1)


@app.command()
def recover(
    session: SessionFile,
    out: Annotated[Path, typer.Option(metavar="R.mcap", help="The file to create.")],
) -> None:
    """Copy what an unfinished or damaged session file holds into a standard MCAP file."""
    from looprig.record.format.reader import Record
    from looprig.record.format.recover import recover

    record = Record(session)
    count = recover(record, out)
    warn(record.warnings())
    say(f"Wrote {count} entries to {out}.")


@app.command()
def redact(
    session: SessionFile,
    out: Annotated[Path, typer.Option(metavar="R.mcap", help="The file to create.")],
    participant: Annotated[str | None, typer.Option(metavar="CODE")] = None,
    seat: Annotated[int | None, typer.Option(min=0, help="Instead of their code.")] = None,
) -> None:
    """Copy a session without one participant's inputs, answers and code."""
    from looprig.record.export.redact import redact, seat_of
    from looprig.record.format.reader import Record
    from looprig.record.outline import Outline

    if (participant is None) == (seat is None):
        raise InputError("say whom to take out, with either --participant or --seat")
    record = Record(session)
    seat = seat_of(Outline.read(session), participant or "") if seat is None else seat
    done = redact(record, seat, out)
    warn(record.warnings())
    say(
        f"Wrote {out} without seat {done.seat}'s {done.inputs} inputs, dropouts, answers and code, "
        f"and {done.notes} notes that had the code. Frame reports, spare buttons and gaze are out "
        "too."
    )
    if done.emptied:
        say(
            f"The seed is out, and these are empty, as they could tell what the person did: "
            f"{', '.join(done.emptied)}. So the copy can be exported, but not analysed."
        )
    say(
        f"Other notes may describe them. {session} is unchanged. If the session was resumed, "
        "redact its other files too."
    )


@app.command()
def pay(
    session: SessionFile,
    out: Annotated[
        Path | None, typer.Option(metavar="PAY.csv", help="The table to create.")
    ] = None,
) -> None:
    """List what each person has earned, also if they have refused the use of their data."""
    from looprig.record.format.reader import Record
    from looprig.record.tables.session import load
    from looprig.record.takes import sequels_of
    from looprig.tables.text import aligned
    from looprig.tables.writer import rows_of, write_table

    for sequel in sequels_of([session.parent], Record(session).header):
        raise InputError(f"{session}: has been resumed, so the totals are in {sequel}")
    loaded = load(session, every_sample=False)
    warn(loaded.warnings)
    payments = loaded.tables["seat_payments"].drop(columns="kind")
    if payments.empty:
        cause = "is redacted" if loaded.header.redacted else "has no score and no [payment]"
        raise InputError(f"{session}: {cause}, so it does not tell what anyone has earned")
    rows = [list(row) for row in rows_of(payments)]
    if out:
        write_table(out, list(payments.columns), rows)
    lines = (
        [
            str(seat),
            str(code or ""),
            "" if score is None else f"{score:g}",
            "" if amount is None else f"{amount:.2f} {currency}",
        ]
        for seat, code, score, amount, currency in rows
    )
    say(aligned([["Seat", "Participant", "Score", "Amount"], *lines]))


@app.command()
def align(
    session: SessionFile,
    pulses: Annotated[
        Path, typer.Argument(metavar="PULSES.csv", help="The recorder's times of our sync pulses.")
    ],
    column: Annotated[str, typer.Option(help="The column that has the times.")] = "time_s",
    rate_hz: Annotated[
        float, typer.Option(min=1e-3, max=1e10, help="If those are samples, so many a second.")
    ] = 1,
    output: Annotated[
        str | None, typer.Option(metavar="BOARD.NAME", help="Of several sync lines.")
    ] = None,
    times: Annotated[
        Path | None, typer.Option(metavar="TIMES.csv", help="More of its times, to be mapped.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Gets them, with session_s.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Map another recorder's clock to a session's, by the sync pulses."""
    import numpy as np

    from looprig.record.tables.builders.sync import align
    from looprig.record.tables.session import load
    from looprig.tables.reader import read_table
    from looprig.tables.writer import write_table

    if (times is None) != (out is None):
        raise InputError("give both --times and --out, or neither")
    pulses_s = np.divide(read_table(pulses, [column]).numbers(column, may_lack=True), rate_hz)
    loaded = load(session, every_sample=False)
    warn(loaded.warnings)
    try:
        alignment = align(loaded, pulses_s, output)
    except InputError as error:
        raise InputError(f"{pulses} and {session}: {error}") from None
    alignment = alignment.later_by(_start_in_whole_session_s(session, loaded))
    if times and out:
        table = read_table(times, [column], takes_rest=True)
        times_s = np.divide(table.numbers(column, may_lack=True), rate_hz)
        mapped_s = [
            None if np.isnan(s) else s for s in alignment.to_session(times_s).round(9).tolist()
        ]
        columns = {**table.columns, "session_s": mapped_s}
        write_table(out, list(columns), list(zip(*columns.values(), strict=True)))
    report(as_json, alignment, _alignment_in_words(alignment))


def _alignment_in_words(found: "Alignment") -> str:
    return (
        f"{found.matched} of the session's {found.sent} pulses are matched, "
        f"and {found.strays} of the recorder's are not.\n"
        f"Its {found.recorder_s[0]:.6f} s are the session's {found.session_s[0]:.6f} s, "
        f"and its clock drifts by {found.drift_ppm:+.2f} ppm.\n"
        f"The residual is {1000 * found.residual_s:.3f} ms, "
        f"and at worst {1000 * found.worst_s:.3f} ms."
    )


def _start_in_whole_session_s(path: Path, loaded: "Session") -> float:
    """When this file began, on the clock that an export of its folder has. It says so if not 0."""
    from looprig.record.tables.join import missing_beginning, start_of_last_s
    from looprig.record.tables.session import load
    from looprig.record.takes import prequels_of

    paths = [*prequels_of(path, loaded.header), path]
    parts = [*map(load, paths[:-1]), loaded]
    warn(missing_beginning(paths[0], parts[0].header))
    if start_s := start_of_last_s(parts):
        clock = f"times count from the start of {paths[0]}, as in an export of the folder"
        warn([f"{path}: is a resumption, so {clock}; its own tables have {start_s:.6f} s less"])
    return start_s


@app.command()
def export(
    source: Annotated[Path, typer.Argument(metavar="S.mcap|FOLDER")],
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    format: Annotated[Format, typer.Option()] = Format.CSV,
    share: Annotated[
        bool, typer.Option("--share", help="Leave out notes, dates and names, as BIDS and NWB do.")
    ] = False,
    task: Annotated[
        str | None, typer.Option("--task", metavar="TASK", help="Of a folder that has several.")
    ] = None,
    may_differ: MayDiffer = None,
    keep: Keep = None,
    codes: Codes = None,
) -> None:
    """Write the tables of a session, or of all the sessions in a folder."""
    from looprig.cohort.accounts.account import Account
    from looprig.cohort.choices import UNANSWERED, Choices
    from looprig.cohort.export import export
    from looprig.cohort.files import Files
    from looprig.cohort.selection import Selection
    from looprig.record.takes import sequels_of

    by_subject, choices = format is not Format.CSV, Choices.parse(task, may_differ, keep, codes)
    if (share or by_subject) and UNANSWERED in choices.keep:
        raise InputError(f"--keep {UNANSWERED}: only those who have agreed on record are shared")
    choices = replace(choices, every_task=by_subject and task is None)
    files, account = Files.find([source]), Account()
    if files.tables:
        raise InputError(f"{files.tables[0]}: is a table already; export takes session files")
    for path in files.named:
        for sequel in sequels_of([path.parent], files.sessions[path]):
            warn([f"{path}: goes on in {sequel}; for the whole session, name the folder to export"])
    selection = Selection.of(files, choices)
    try:
        export(
            selection,
            choices,
            to,
            account,
            format=format.value,
            stacks=source.is_dir(),
            is_shared=share,
        )
    finally:
        warn([*account.warnings, *account.omissions()])
    sessions = f"{len(selection.members)} session{'s' if len(selection.members) > 1 else ''}"
    say(f"Wrote the tables of {sessions} into {to}. {account.summary()}")
