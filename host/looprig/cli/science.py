"""The commands that give results: analyze, fit, reproduce and sweep."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from looprig.cli.experiments import File
from looprig.cli.output import (
    Codes,
    Cores,
    Html,
    Json,
    Keep,
    MayDiffer,
    Scheduler,
    report,
    to_json,
    warn,
)
from looprig.errors import InputError, choices
from looprig.files import as_text, draft, writing_to

if TYPE_CHECKING:
    from looprig.analysis.data import Data
    from looprig.analysis.science import Findings, Science
    from looprig.analysis.workers import Workers
    from looprig.cohort.accounts.account import Account
    from looprig.cohort.choices import Choices
    from looprig.cohort.files import Files

app = typer.Typer()
# A task adds options of its own, so unknown ones are gathered with the arguments.
_OPEN: dict[str, Any] = {
    "context_settings": {"ignore_unknown_options": True},
    "add_help_option": False,
}

Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="S.mcap|TABLE|FOLDER...", help="One or more, and the task's options."),
]
TaskName = Annotated[str | None, typer.Option("--task", metavar="TASK", help="Needed for tables.")]
Help = Annotated[bool, typer.Option("--help", help="Show this, and a named task's own options.")]


@app.command(**_OPEN)
def analyze(
    context: typer.Context,
    words: Sources = None,
    task: TaskName = None,
    measure: Annotated[
        str | None, typer.Option(help="Compare conditions in this, and not in the study's.")
    ] = None,
    may_differ: MayDiffer = None,
    keep: Keep = None,
    codes: Codes = None,
    html: Html = None,
    as_json: Json = False,
    cores: Cores = None,
    scheduler: Scheduler = None,
    wants_help: Help = False,
) -> None:
    """Measure one session, or compare several."""
    task, science, files, options = _read_words(context, words or [], task, wants_help)
    from looprig.analysis.reporting.answers import with_closing_answers
    from looprig.analysis.reporting.presentation import with_quality
    from looprig.analysis.reporting.study_findings import with_conditions
    from looprig.cohort.accounts.methods import with_methods
    from looprig.cohort.accounts.presentation import with_cohort
    from looprig.cohort.choices import Choices

    sources = (code for header in files.sessions.values() for code in header.sources.values())
    if context.params["task"] is None and any("def measures(" in code for code in sources):
        warn([f"for the task's own measures, add --task {task} in the folder of its code"])
    chosen = Choices.parse(task, may_differ, keep, codes)
    title = science.title or task
    with _presenting(task, title, html, as_json) as present, _workers(cores, scheduler) as workers:
        data, account = _gather(files, chosen, science, options, workers, science.still_reported)
        findings = science.analyze(data, options, workers)
        findings = with_conditions(findings, data, science, measure)
        findings = with_closing_answers(findings, data)
        findings = with_quality(findings, data, account.warnings)
        findings = with_cohort(findings, account)
        present(with_methods(findings, task, science, data, account))


@app.command(**_OPEN)
def fit(
    context: typer.Context,
    words: Sources = None,
    task: TaskName = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="One or more; by default, all.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FITS.json", help="Keep the fits, for use as seats.")
    ] = None,
    regressors: Annotated[
        Path | None, typer.Option(metavar="T.csv", help="What the models make of each trial.")
    ] = None,
    may_differ: MayDiffer = None,
    keep: Keep = None,
    codes: Codes = None,
    as_json: Json = False,
    cores: Cores = None,
    scheduler: Scheduler = None,
    wants_help: Help = False,
) -> None:
    """Fit models to each participant's play, and compare them."""
    task, science, files, options = _read_words(context, words or [], task, wants_help)
    from looprig.analysis.reporting.presentation import fit_facts, fit_table, regressors_csv
    from looprig.cohort.accounts.presentation import cohort_facts
    from looprig.cohort.choices import Choices

    names = [name.strip().lower() for text in model or ["all"] for name in text.split(",")]
    for name in set(names) - {"all", *science.models}:
        raise InputError(f"--model: {task} has no model {name!r}; {choices(name, science.models)}")
    models = [name for name in science.models if name in names or "all" in names]
    assert science.fit
    if regressors and (regressors == out or not science.has_regressors):
        cure = "give it a name of its own" if regressors == out else f"{task} has none"
        raise InputError(f"--regressors: {cure}")
    chosen = Choices.parse(task, may_differ, keep, codes)
    with _drafting(out) as fits_file, _drafting(regressors) as regressors_file:
        with _workers(cores, scheduler) as workers:
            data, account = _gather(files, chosen, science, options, workers)
            fits = science.fit(data, models, options, workers)
        facts = fit_facts(fits) | {"cohort": cohort_facts(account)}
        if fits_file:
            with writing_to(out or Path()):
                fits_file.write(to_json(facts).encode())
                fits_file.flush()
        if regressors_file:
            regressors_file.write(regressors_csv(fits))
    warn(f"{fit.participant}, {fit.model}: {fit.warning}" for fit in fits if fit.warning)
    report(as_json, facts, f"{fit_table(fits)}\n\n{account.summary()}")


@app.command(**_OPEN)
def reproduce(
    context: typer.Context,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="TASK", help="And the task's options.")
    ] = None,
    html: Html = None,
    as_json: Json = False,
    cores: Cores = None,
    scheduler: Scheduler = None,
    wants_help: Help = False,
) -> None:
    """Set a paper's figures beside ours, from fresh simulations."""
    task, rest = (words[0], words[1:]) if words else (None, [])
    task, science, _, options = _read_words(context, rest, task, wants_help, takes_files=False)
    from looprig.analysis.reporting.presentation import compared
    from looprig.offline.rehearse import rehearse

    assert science.reproduce
    title = f"{science.title}, beside its paper"
    with _presenting(task, title, html, as_json) as present, _workers(cores, scheduler) as workers:
        reproduction = science.reproduce(rehearse, options, workers)
        present(compared(reproduction))
    if missed := [
        claim for claim in reproduction.claims if not claim.reproduced and not claim.known_miss
    ]:
        warn(f"{claim.measure} of {claim.model} should reproduce, and does not" for claim in missed)
        raise typer.Exit(1)


@app.command()
def sweep(
    file: File,
    out: Annotated[Path, typer.Option(metavar="T.csv", help="The table to create.")],
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,C", help="A setting, a parameter, agent or seats."),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, help="Of each combination.")] = 1,
    as_json: Json = False,
    cores: Cores = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate every combination of some values. Repeat the command to continue after a break."""
    from looprig.experiment.experiment import Experiment
    from looprig.offline.sweep import sweep
    from looprig.offline.variations import Variation

    variations = [Variation.parse(text) for text in vary or []]
    with _workers(cores, scheduler) as workers:
        rows, kept = sweep(Experiment.read(file), variations, runs, out, workers)
    text = f"Wrote {rows} runs to {out}" + (f"; {kept} were done before." if kept else ".")
    report(as_json, {"out": as_text(out), "runs": rows, "done_before": kept}, text)


def _read_words(
    context: typer.Context,
    words: Sequence[str],
    task: str | None,
    wants_help: bool,
    takes_files: bool = True,
) -> tuple[str, "Science", "Files", Any]:
    """The task, its science, the files and the task's options."""
    if task is None and (wants_help or not words):
        typer.echo(context.get_help(), err=not wants_help)
        raise typer.Exit(0 if wants_help else 2)
    from looprig.analysis.science import options_of, science_of
    from looprig.cli import task_options
    from looprig.cohort.files import Files
    from looprig.experiment.own.own_code import is_own
    from looprig.experiment.paradigm import find_paradigm

    folder = Path() if task else None  # only a task that the user names is loaded from there
    if task is None:
        pairs = zip(["", *words], words, strict=False)
        plain = [Path(word) for before, word in pairs if "--" not in (word[:2], before[:2])]
        task = Files.find(plain or [Path(words[-1])]).task(None)
    science = science_of(None if is_own(task) and folder is None else find_paradigm(task, folder))
    command = str(context.info_name)
    if (function := getattr(science, command)) is None:
        raise InputError(f"{task} has nothing to {command}; `looprig export` gives its tables")
    if wants_help:
        typer.echo(f"{context.get_help()}\n\n{task_options.describe(options_of(function), task)}")
        raise typer.Exit
    paths, options = task_options.parse(options_of(function), words)
    if bool(paths) != takes_files:
        raise InputError(f"unexpected argument {paths[0]}" if paths else "name a file or a folder")
    return task, science, Files.find(paths), options


def _gather(
    files: "Files",
    chosen: "Choices",
    science: "Science",
    options: object,
    workers: "Workers",
    still_reported: Sequence[str] = (),
) -> tuple[list["Data"], "Account"]:
    """Says what is damaged and what is left out, also if nothing remains."""
    from looprig.cohort.accounts.account import Account
    from looprig.cohort.gather import gather_data
    from looprig.cohort.selection import Selection

    selection, account = Selection.of(files, chosen), Account()
    try:
        data = gather_data(selection, chosen, science, options, workers, account, still_reported)
        return data, account
    finally:
        warn([*account.warnings, *account.omissions()])


def _drafting(path: Path | None) -> AbstractContextManager[BinaryIO | None]:
    return draft(path) if path else nullcontext()


def _workers(cores: int | None, scheduler: str | None) -> "Workers":
    from looprig.analysis.workers import Workers

    return Workers(cores, scheduler)


@contextmanager
def _presenting(
    task: str, title: str, html: Path | None, as_json: bool
) -> Iterator[Callable[["Findings"], None]]:
    from looprig.analysis.reporting.report import Report

    def present(findings: "Findings") -> None:
        if file:
            page = Report(f"Results of {title}", findings.lead)
            findings.draw(page)
            file.write(page.html())
            file.flush()
        report(as_json, {"task": task, **findings.facts}, f"{findings.lead}\n\n{findings.text}")

    with _drafting(html) as file:
        yield present
