"""The keys of a lab file."""

import re
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from looprig.engine.task import Settings
from looprig.errors import InputError
from looprig.experiment.schema.values import Name
from looprig.experiment.toml import read_toml
from looprig.experiment.validation import PlaceError, validate

_Text = Annotated[str, Field(min_length=1, max_length=4096)]
_MOST_RIGS = 64


class BoardPlace(Settings):
    """Where one of a rig's boards is found: by its port, or by its id."""

    port: _Text | None = None
    id: Name | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if not (self.port or self.id):
            raise ValueError("give its port or its id")
        return self


def _as_place(value: object) -> object:
    """A text is short for its key `port`."""
    return {"port": value} if isinstance(value, str) else value


class RigTable(Settings):
    """`boards` says where this rig has the boards that its experiment file names."""

    experiment: _Text
    subject: Annotated[str, Field(max_length=256)] = ""
    boards: dict[Name, Annotated[BoardPlace, BeforeValidator(_as_place)]] = Field(default={})
    headless: bool = False


class LabFile(Settings):
    """A whole lab file, as it is written."""

    computer: Name = Field(default_factory=lambda: _plain_name(socket.gethostname()))
    records: _Text = "records"
    broker: _Text | None = None
    broker_ca: _Text | None = None
    rigs: dict[Name, RigTable] = Field(default={}, max_length=_MOST_RIGS)


@dataclass(frozen=True)
class Lab:
    """The file's paths, and the boards' ports, are from its `folder`."""

    file: LabFile
    path: Path

    @classmethod
    def read(cls, path: Path) -> Self:
        """An experiment file is read only when its rig starts, so its faults stop no other."""
        try:
            file = validate(LabFile, read_toml(path))
            _check(file)
        except PlaceError as error:
            raise InputError(f"{path}: {error}") from None
        return cls(file, path.absolute())

    @property
    def folder(self) -> Path:
        """That of the lab file, from which its paths count."""
        return self.path.parent


def _check(file: LabFile) -> None:
    if not (file.rigs or file.broker):
        raise PlaceError("rigs", "is missing; add a table for each, like [rigs.box1]")
    names: dict[str, str] = {}
    owners: dict[str, str] = {}
    for name, rig in file.rigs.items():
        if names.setdefault(name.casefold(), name) != name:
            raise PlaceError(f"rigs.{name}", "differs from another only in case; rename it")
        for place in (board.id or board.port or "" for board in rig.boards.values()):
            if owners.setdefault(place, name) != name:
                raise PlaceError(f"rigs.{name}.boards", f"{place} is {owners[place]}'s already")


def _plain_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", text.partition(".")[0])[:64] or "computer"
