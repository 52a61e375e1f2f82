"""The commands that read and write what the ledger keeps of subjects."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from looprig.cli.output import Html, Json, report, say, warn
from looprig.errors import InputError, choices
from looprig.files import draft

if TYPE_CHECKING:
    from looprig.experiment.schema.study import SubjectTable
    from looprig.subjects.diary import Diary
    from looprig.subjects.history import History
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
_JSON_TYPES: dict[type, str] = {
    int: "a number",
    float: "a number",
    bool: "true or false",
    str: "text",
    list: "a list",
    dict: "a dict",
    type(None): "null",
}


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
    with closing(Diary()) as diary, _checked(diary, subject):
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
    weight_g: Annotated[float | None, typer.Option(help="That day's true weight, or 0.")] = None,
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
    if all(given is None for given in (weight_g, liquid_ml, species, sex, born)) and not memory:
        raise InputError("say what to correct, such as --weight-g or --liquid-ml")
    with _writing(code, day) as (diary, subject, when):
        diary.describe(subject, _facts(species, sex, born), why)
        if weight_g is not None:
            _check_amount("a weight", weight_g or 1, _MOST_G)
            was_g = diary.weights_g(subject).get(when)
            diary.add_entry(subject, when, WEIGHT, weight_g, was_g, why)
        if liquid_ml is not None:
            _check_amount("liquid", liquid_ml or 1, _MOST_ML)
            was_ml = diary.given_ml(subject, when)
            diary.add_entry(subject, when, LIQUID_CORRECTION, liquid_ml - was_ml, was_ml, why)
        remarks = _correct_memory(diary, subject, task, memory, why) if memory else []
    warn(remarks)


@contextmanager
def _writing(code: str, day: datetime | None) -> Iterator[tuple["Diary", "Subject", date]]:
    """Afterwards it tells what has been corrected, and how that day stands if it has changed."""
    from looprig.subjects.diary import WEIGHT, Diary
    from looprig.subjects.history import Day, find_subject, history_of
    from looprig.subjects.ledger import BY_HAND, LIQUID_CORRECTION

    if (when := day.date() if day else date.today()) > date.today():
        raise InputError(f"--day {when}: that is still to come")
    with closing(Diary()) as diary:
        subject = find_subject(diary, code)
        with _checked(diary, subject) as before:
            yield diary, subject, when
        after = history_of(diary, subject)
    entries, of_a_day = after.entries[len(before.entries) :], (WEIGHT, BY_HAND, LIQUID_CORRECTION)
    lines = [
        f"Corrected {subject.name}'s {entry.kind} from {entry.was or 'unknown'} to {entry.value}."
        for entry in entries
        if entry.kind not in of_a_day
    ]
    if any(entry.kind in of_a_day for entry in entries):
        entered = next((known for known in after.days if known.day == when), Day(when))
        facts = (
            f"{entered.weight_g:g} g" if entered.weight_g else "",
            f"{entered.total_ml:.4g} ml",
            entered.warning,
        )
        lines.append(f"Entered. {subject.name} on {when}: {', '.join(filter(None, facts))}.")
    say("\n".join(lines) or "The ledger says that already.")


@contextmanager
def _checked(diary: "Diary", subject: "Subject") -> Iterator["History"]:
    """Gives the history so far. Then all is written, or nothing if that would be impossible.

    Only what is new is refused or remarked on, so that old slips can be corrected one by one.
    """
    from looprig.subjects.history import history_of
    from looprig.subjects.plausibility import doubts, impossibilities

    def new(find: Callable[["History"], Iterator[str]]) -> list[str]:
        old = set(find(before))
        return [finding for finding in find(after) if finding not in old]

    with diary.transaction():
        before = history_of(diary, subject)
        yield before
        after = history_of(diary, subject)
        for finding in new(impossibilities):
            raise InputError(
                f"{finding}; nothing is entered. If an earlier entry is at fault, change it with "
                "`looprig subjects correct`"
            )
    warn(f"{finding}; if that is a slip, use `looprig subjects correct`" for finding in new(doubts))


def _check_amount(what: str, amount: float, most: float) -> None:
    if not (math.isfinite(amount) and 0 < amount <= most):
        raise InputError(f"{what} must be above 0 and at most {most:g}, not {amount:g}")


def _facts(species: str | None, sex: str | None, born: datetime | None) -> "SubjectTable":
    from looprig.experiment.schema.study import SubjectTable
    from looprig.experiment.validation import validate

    if born and born.date() > date.today():
        raise InputError(f"--born {born.date()}: that is still to come")
    given = {"species": species, "sex": sex and sex.upper(), "born": born and born.date()}
    return validate(SubjectTable, given)


def _correct_memory(
    diary: "Diary", subject: "Subject", task: str | None, changes: list[str], why: str
) -> list[str]:
    """A value is JSON if it can be, and otherwise text. Gives a remark on each change of type."""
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
    memory, remarks = history.memory[task], list[str]()
    for key, has_value, text in (change.partition("=") for change in changes):
        if not has_value:
            raise InputError(f"--memory {key}: write KEY=VALUE, like level=3")
        if key not in memory:
            raise InputError(f"--memory: that of {task} has no key {key!r}; {choices(key, memory)}")
        old = memory[key]
        try:
            memory[key] = json.decode(text)
        except DecodeError:
            memory[key] = text
        was, now = json.encode(old).decode(), json.encode(memory[key]).decode()
        diary.add_entry(subject, date.today(), f"{MEMORY} of {task}: {key}", now, was, why)
        old_type, new_type = _JSON_TYPES[type(old)], _JSON_TYPES[type(memory[key])]
        if old_type != new_type:
            remarks.append(
                f"{key} was {old_type}, and is now {new_type}, on which the task may fail; if that "
                'is a slip, correct it again in JSON, like 2.5, true, "text" or [1, 2]'
            )
    diary.remember(subject.key, task, None, memory)
    return remarks
