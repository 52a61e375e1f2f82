"""Seats that are played by a fitted model, from a file that `looprig fit` wrote."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct, json

from looprig.errors import InputError, choices
from looprig.experiment.paradigm import find_paradigm
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.schema.seats import SeatTable
from looprig.experiment.validation import PlaceError, validate
from looprig.files import read_text

_LIMIT_MB = 500


class StoredFit(Struct):
    """One participant's fit of one model."""

    participant: str
    model: str
    parameters: dict[str, Any]
    best: bool


class _Fits(Struct):
    fits: list[StoredFit]


def read_fits(path: Path) -> list[StoredFit]:
    """Reads a file from `fit --out`. Raises InputError if it is something else."""
    try:
        return json.decode(read_text(path, _LIMIT_MB), type=_Fits).fits
    except (DecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not from `looprig fit --out`: {error}") from None


def with_fits(document: dict[str, Any], origin: str, folder: Path) -> dict[str, Any]:
    """The experiment with its fitted models spelt out, so that no record depends on their file."""
    try:
        file, seats = validate(ExperimentFile, document), list(document["seats"])
        for index, table in enumerate(file.seats):
            if table.fit:
                agents = find_paradigm(file.task, folder).agents
                seats[index] = _spelt_out(table, f"seats[{index}]", folder / table.fit, agents)
    except PlaceError as error:
        raise InputError(f"{origin}: {error}") from None
    return {**document, "seats": seats}


def _spelt_out(table: SeatTable, place: str, path: Path, agents: Collection[str]) -> dict[str, Any]:
    try:
        fits = read_fits(path)
    except InputError as error:
        raise PlaceError(f"{place}.fit", str(error)) from None

    if not (fits := [fit for fit in fits if fit.model in agents]):
        raise PlaceError(f"{place}.fit", f"{path} has no model that can play this task")
    people = {fit.participant for fit in fits}
    person = (
        next(iter(people)) if table.participant is None and len(people) == 1 else table.participant
    )
    if person not in people:
        cure = choices(person or "", people)
        raise PlaceError(f"{place}.participant", f"say whose fit in {path} is meant; {cure}")
    models = {
        fit.model: fit
        for fit in sorted(fits, key=lambda fit: fit.best)
        if fit.participant == person
    }
    model = table.agent or list(models)[-1]
    if model not in models:
        raise PlaceError(f"{place}.agent", f"{path} has no such fit; {choices(model, models)}")
    rest = table.model_dump(exclude_unset=True, exclude={"fit", "participant"})
    return rest | {"agent": model, "parameters": models[model].parameters | table.parameters}
