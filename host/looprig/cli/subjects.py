"""The commands that read and write what the ledger keeps of subjects."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from looprig.cli.output import Html, Json, report, say
from looprig.errors import InputError, choices
from looprig.files import draft

if TYPE_CHECKING:
    from looprig.experiment.schema import SubjectTable
    from looprig.subjects.diary import Diary
    from looprig.subjects.subject import Subject

app = typer.Typer(help="List the subjects, or see and add to one's history.")

Code = Annotated[str, typer.Argument(metavar="CODE", help="The subject's code.")]
Day = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="By default, today."),
]
Species = Annotated[str | None, typer.Option(help='In Latin, like "Mus musculus".')]
Sex = Annotated[str | None, typer.Option(metavar="F|M|U|O")]
Born = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD")]
_MOST_G, _MOST_ML = 1e6, 1e5


@app.callback(invoke_without_command=True)
def overview(context: typer.Context, as_json: Json = False) -> None:
    if context.invoked_subcommand:
        return
    from looprig.subjects.diary import Diary
    from looprig.subjects.history import history_of, known_subjects
    from looprig.subjects.presentation import overview

    with closing(Diary()) as diary:
        histories = [history_of(diary, subject) for subject in known_subjects(diary)]
        text = overview(histories) if histories else f"{diary.path} has no subject yet."
    report(as_json, histories, text)


@app.command()
def show(code: Code, html: Html = None, as_json: Json = False) -> None:
    """Show a subject's days, sessions, memory, corrections and learning curves."""
    from looprig.subjects.diary import Diary
    from looprig.subjects.history import find_subject, history_of
    from looprig.subjects.presentation import as_report, as_text

    with closing(Diary()) as diary:
        history = history_of(diary, find_subject(diary, code))
    if html:
        with draft(html) as file:
            file.write(as_report(history).html())
    report(as_json, history, as_text(history))


@app.command()
def add(code: Code, species: Species = None, sex: Sex = None, born: Born = None) -> None:
    """Add a subject, or facts that the ledger lacks of one."""
    from looprig.subjects.diary import Diary
    from looprig.subjects.subject import coded

    if not (code := code.strip()):
        raise InputError("give the subject a code")
    subject, facts = coded(code), _facts(species, sex, born)
    with closing(Diary()) as diary, diary.transaction():
        for kind, known in diary.facts(subject):
            if known and getattr(facts, kind) not in (None, known):
                raise InputError(f"{code} has the {kind} {known}; use `looprig subjects correct`")
        diary.add_entry(subject, date.today(), "added", code)
        diary.describe(subject, facts, None)
    say(f"{code} is in the ledger.")


@app.command()
def weigh(
    code: Code, grams: Annotated[float, typer.Argument(metavar="GRAMS")], day: Day = None
) -> None:
    """Enter a day's weight."""
    from looprig.subjects.diary import WEIGHT

    _check_amount("a weight", grams, _MOST_G)
    with _writing(code, day) as (diary, subject, when):
        if known := diary.weights_g(subject).get(when):
            cure = "to change that, use `looprig subjects correct` with --weight-g"
            raise InputError(f"{subject.name} weighed {known:g} g on {when}; {cure}")
        diary.add_entry(subject, when, WEIGHT, grams)


@app.command()
def give(code: Code, ml: Annotated[float, typer.Argument(metavar="ML")], day: Day = None) -> None:
    """Enter liquid that was given by hand. It counts towards the day's cap."""
    from looprig.subjects.ledger import BY_HAND

    _check_amount("liquid", ml, _MOST_ML)
    with _writing(code, day) as (diary, subject, when):
        diary.add_entry(subject, when, BY_HAND, ml)


@app.command()
def correct(
    code: Code,
    why: Annotated[str, typer.Option(help="The reason, which stays in the history.")],
    day: Day = None,
    weight_g: Annotated[float | None, typer.Option(help="That day's true weight.")] = None,
    liquid_ml: Annotated[float | None, typer.Option(help="That day's true total.")] = None,
    species: Species = None,
    sex: Sex = None,
    born: Born = None,
    memory: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A value of a task's memory.")
    ] = None,
    task: Annotated[str | None, typer.Option("--task", help="Whose memory, of several.")] = None,
) -> None:
    """Correct an entry. The old value, your account and your reason are kept."""
    from looprig.subjects.diary import WEIGHT
    from looprig.subjects.ledger import LIQUID_CORRECTION

    if not why.strip():
        raise InputError("--why is empty; give the reason")
    if all(it is None for it in (weight_g, liquid_ml, species, sex, born)) and not memory:
        raise InputError("say what to correct, such as --weight-g or --liquid-ml")
    with _writing(code, day) as (diary, subject, when):
        diary.describe(subject, _facts(species, sex, born), why)
        if weight_g is not None:
            _check_amount("a weight", weight_g, _MOST_G)
            was_g = diary.weights_g(subject).get(when)
            diary.add_entry(subject, when, WEIGHT, weight_g, was_g, why)
        if liquid_ml is not None:
            _check_amount("liquid", liquid_ml or 1, _MOST_ML)
            was_ml = diary.given_ml(subject, when)
            diary.add_entry(subject, when, LIQUID_CORRECTION, liquid_ml - was_ml, was_ml, why)
        if memory:
            _correct_memory(diary, subject, task, memory, why)


@contextmanager
def _writing(code: str, day: datetime | None) -> Iterator[tuple["Diary", "Subject", date]]:
    """All or nothing is written. Then it tells how that day stands."""
    from looprig.subjects.diary import Diary
    from looprig.subjects.history import Day, find_subject, history_of

    if (when := day.date() if day else date.today()) > date.today():
        raise InputError(f"--day {when}: that is still to come")
    with closing(Diary()) as diary:
        with diary.transaction():
            yield diary, (subject := find_subject(diary, code)), when
        it = next((it for it in history_of(diary, subject).days if it.day == when), Day(when))
    facts = f"{it.weight_g:g} g" if it.weight_g else "", f"{it.total_ml:.4g} ml", it.warning
    say(f"Entered. {subject.name} on {when}: {', '.join(filter(None, facts))}.")


def _check_amount(what: str, amount: float, most: float) -> None:
    if not (math.isfinite(amount) and 0 < amount <= most):
        raise InputError(f"{what} must be above 0 and at most {most:g}, not {amount:g}")


def _facts(species: str | None, sex: str | None, born: datetime | None) -> "SubjectTable":
    from looprig.experiment.schema import SubjectTable
    from looprig.experiment.validation import validate

    if born and born.date() > date.today():
        raise InputError(f"--born {born.date()}: that is still to come")
    given = {"species": species, "sex": sex and sex.upper(), "born": born and born.date()}
    return validate(SubjectTable, given)


def _correct_memory(
    diary: "Diary", subject: "Subject", task: str | None, changes: list[str], why: str
) -> None:
    """A value is JSON if it can be, and otherwise text."""
    from msgspec import DecodeError, json

    from looprig.subjects.diary import MEMORY
    from looprig.subjects.history import history_of

    history = history_of(diary, subject)
    if history.is_in_a_session:
        raise InputError(f"{subject.name} is in a session, which would undo that; end it first")
    if not (tasks := list(history.memory)):
        raise InputError(f"no task has kept a memory for {subject.name}")
    if (task := task or (tasks[0] if len(tasks) == 1 else "")) not in tasks:
        raise InputError(f"say with --task whose memory it is: {', '.join(tasks)}")
    memory = history.memory[task]
    for key, has_value, text in (change.partition("=") for change in changes):
        if key not in memory or not has_value:
            raise InputError(f"--memory: write KEY=VALUE; {choices(key, memory)}")
        was = json.encode(memory[key]).decode()
        try:
            memory[key] = json.decode(text)
        except DecodeError:
            memory[key] = text
        now = json.encode(memory[key]).decode()
        diary.add_entry(subject, date.today(), f"{MEMORY} of {task}: {key}", now, was, why)
    diary.remember(subject.key, task, None, memory)
