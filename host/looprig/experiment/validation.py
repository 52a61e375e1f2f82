"""Checks a document against a model, and words the first fault as a place and a cure."""

import reprlib
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import TypeVar, get_args

from msgspec import json
from pydantic import BaseModel, ValidationError

from looprig.engine.plain import to_json
from looprig.errors import InputError, choices

M = TypeVar("M", bound=BaseModel)

_CURES = {
    "missing": "is missing; add it",
    "string_pattern_mismatch": "may have only letters, digits, '-' and '_'",
    "model_type": "must be a table",
    "dict_type": "must be a table",
    "list_type": "must be a list; a list of tables has double brackets, like [[seats]]",
}


class PlaceError(InputError):
    """A fault in a document, to which the name of its file has yet to be added."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}")


def validate(model: type[M], values: object, place: str = "", folder: Path | None = None) -> M:
    """The model's validators get `folder` as their context, for any files that it names."""
    try:
        return model.model_validate(_as_declared(model, values), context=folder)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling says more.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    steps = [step for step in fault["loc"] if step != "[key]"]
    if fault["type"] == "extra_forbidden":
        problem = f"unknown key; {choices(str(steps[-1]), _keys_at(model, steps[:-1]))}"
    elif fault["type"] == "value_error":
        problem = fault["msg"].removeprefix("Value error, ")
    elif fault["type"] == "too_long":
        most = fault.get("ctx", {})["max_length"]
        problem = f"has {len(fault['input'])} entries, and may have {most}"
    else:
        wanted = fault["msg"].replace("Input should", "must").replace("a valid", "a")
        wanted = wanted.replace("a integer", "a whole number")
        problem = _CURES.get(fault["type"], f"{wanted}, not {reprlib.repr(fault['input'])}")
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    raise PlaceError((place + path).lstrip("."), problem)


def _as_declared(model: type[BaseModel], values: object) -> object:
    """A record spells out every default, but JSON has made a list of a tuple, and so on."""
    if not isinstance(values, dict):
        return values
    defaults = {
        name: field.default for name, field in model.model_fields.items() if not field.is_required()
    }
    return values | {
        name: default
        for name, default in defaults.items()
        if isinstance(default, tuple | Enum) and values.get(name) == json.decode(to_json(default))
    }


def _keys_at(model: type[BaseModel], steps: Sequence[int | str]) -> list[str]:
    for step in steps:
        if field := model.model_fields.get(str(step)):
            for inner in (field.annotation, *get_args(field.annotation)):
                if isinstance(inner, type) and issubclass(inner, BaseModel):
                    model = inner
    return list(model.model_fields)
