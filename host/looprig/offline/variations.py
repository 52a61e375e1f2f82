"""The keys and values that a sweep varies, and the experiments that they make."""

import copy
import itertools
import math
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from looprig.errors import InputError, choices
from looprig.experiment.experiment import Experiment
from looprig.experiment.fitted import with_fits
from looprig.experiment.places.seats import AgentSeat
from looprig.experiment.toml import parse_toml

MOST_CELLS = 100_000
_CASTING = ("seats", "agent", "fit", "participant")
_COMMA = re.compile(r",(?![^\[]*\])")  # not within a list


@dataclass(frozen=True)
class Variation:
    """A key of the experiment file, and the values that a sweep gives it."""

    key: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """From the text of `--vary`, such as `gain=3,4,5`."""
        key, _, values = text.partition("=")
        parts = tuple(part.strip() for part in _COMMA.split(values))
        if not key.strip() or not all(parts):
            raise InputError(f"--vary {text}: write a key and its values, like gain=3,4,5")
        if len(set(parts)) < len(parts):
            raise InputError(f"--vary {text}: a value stands twice; use --runs to repeat")
        return cls(re.sub(r"\[(\d+)\]", r".\1", key.strip()), parts)


def cells(
    experiment: Experiment, variations: Sequence[Variation]
) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    """Each combination of values, with its experiment file, which has been checked."""
    keys = [variation.key for variation in variations]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f"--vary {repeated[0]}: is given twice; list its values once")
    if math.prod(len(variation.values) for variation in variations) > MOST_CELLS:
        raise InputError(f"--vary: more than {MOST_CELLS} combinations; split the sweep")
    original = dict(experiment.written)
    for values in itertools.product(*(variation.values for variation in variations)):
        document, changes = copy.deepcopy(original), list(zip(keys, values, strict=True))
        origin = f"{experiment.origin} with {', '.join(map('='.join, changes))}"
        origin = origin if changes else experiment.origin
        # Who plays is settled, and their fits are read, before anything else is changed.
        casting = [change for change in changes if change[0].rpartition(".")[2] in _CASTING]
        for key, text in sorted(casting, key=lambda change: change[0] != "seats"):
            _change(document, key, text, experiment)
        if experiment.folder:
            document = with_fits(document, origin, experiment.folder)
        for key, text in (change for change in changes if change not in casting):
            _change(document, key, text, experiment)
        Experiment.from_document(document, origin, folder=experiment.folder)
        yield values, document


def _change(document: dict[str, Any], key: str, text: str, experiment: Experiment) -> None:
    if key == "seats":
        document["seats"] = [_seats(part) for part in text.split("+")]
        return
    for path in _paths(document, key, experiment):
        place: Any = document
        try:
            *steps, last = (int(step) if step.isdecimal() else step for step in path.split("."))
            for step in steps:
                place = place[step] if isinstance(step, int) else place.setdefault(step, {})
            place[last] = _value(text)
        except (LookupError, TypeError, AttributeError):
            raise InputError(f"--vary {key}: {experiment.origin} has no such place") from None


def _paths(document: dict[str, Any], key: str, experiment: Experiment) -> list[str]:
    """A bare name is a setting, or a parameter of every agent that has it."""
    if "." in key:
        return [key]
    paradigm = experiment.paradigm
    places = {name: [f"settings.{name}"] for name in paradigm.task.settings_type.model_fields}
    seated = {
        seat.agent: seat.kind
        for seat in experiment.seats
        if isinstance(seat, AgentSeat) and seat.kind
    }
    kinds = {**paradigm.agents, **seated}
    known = {name for kind in kinds.values() for name in kind.parameters_type.model_fields}
    for index, table in enumerate(document["seats"]):
        if "agent" in table or "fit" in table:
            places.setdefault("agent", []).append(f"seats.{index}.agent")
        if kind := kinds.get(str(table.get("agent"))):
            for name in kind.parameters_type.model_fields:
                places.setdefault(name, []).append(f"seats.{index}.parameters.{name}")
    if key in places:
        return places[key]
    if key in known or key == "agent":
        raise InputError(f"--vary {key}: no seat has an agent to which it applies; add one")
    raise InputError(f"--vary {key}: no such setting or parameter; {choices(key, places)}")


def _seats(part: str) -> dict[str, Any]:
    agent, _, count = part.partition("*")
    return {"agent": agent.strip(), "count": _value(count or "1")}


def _value(text: str) -> object:
    """As in an experiment file, but a word needs no quotes."""
    with suppress(tomllib.TOMLDecodeError):
        return parse_toml(f"value = {text}", "--vary")["value"]
    with suppress(ValueError):
        return float(text)  # such as .5
    return text
