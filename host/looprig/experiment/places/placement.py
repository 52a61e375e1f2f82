"""Lets one experiment file serve several subjects and rigs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from looprig.errors import choices
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.validation import PlaceError, validate


@dataclass(frozen=True)
class Placement:
    """What takes the place of the file's own. `boards` has a port or an id for each of its boards.

    Unless it `has_lobby`, a file that says nothing of a lobby has none.
    """

    subject: str | None = None
    rig: str | None = None
    boards: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    has_lobby: bool = True

    def applied_to(self, document: dict[str, Any]) -> dict[str, Any]:
        """Raises PlaceError."""
        if self == Placement():
            return document
        file, placed = validate(ExperimentFile, document), dict(document)
        if self.subject is not None:
            placed["seats"] = self._seats(file, document["seats"])
        if self.rig:
            placed["rig"] = self.rig
        if not self.has_lobby:
            placed["session"] = {"lobby": False, **document.get("session", {})}
        for name, where in self.boards.items():
            if name not in file.boards:
                cure = choices(name, file.boards) if file.boards else "add it"
                raise PlaceError("boards", f"there is no [boards.{name}]; {cure}")
            table = document["boards"][name]
            others = {key: value for key, value in table.items() if key not in ("port", "id")}
            placed["boards"] = placed["boards"] | {name: others | dict(where)}
        return placed

    def _seats(self, file: ExperimentFile, tables: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if (count := len(file.people)) != 1:
            raise PlaceError("seats", f"one subject is named, and {count} seats are for people")
        return [
            written | {"participant": self.subject} if seat.has_person else written
            for seat, written in zip(file.seats, tables, strict=True)
        ]
