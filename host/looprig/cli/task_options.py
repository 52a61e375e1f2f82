"""The options that a task adds to a command: one for each field of a model of its own."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, TypeVar

from pydantic import ValidationError

from looprig.engine.task import Settings
from looprig.errors import InputError, choices

S = TypeVar("S", bound=Settings)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def parse(model: type[S], words: Sequence[str]) -> tuple[list[Path], S]:
    """Takes the task's options out of `words`. The rest are files."""
    given, rest = _parser(model).parse_known_args(words)
    if unknown := [word.partition("=")[0] for word in rest if word.startswith("--")]:
        known = [_flag(name) for name in model.model_fields]
        raise InputError(f"no such option: {unknown[0]}; {choices(unknown[0], known)}")
    try:
        return [Path(word) for word in rest], model.model_validate(vars(given), strict=False)
    except ValidationError as error:
        fault = error.errors()[0]
    problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    place = f"{_flag(str(fault['loc'][0]))} {fault['input']}: " if fault["loc"] else ""
    raise InputError(place + problem)


def describe(model: type[Settings], task: str) -> str:
    """The help text for a task's options, or nothing if it has none."""
    return _parser(model, f"Options of {task}").format_help() if model.model_fields else ""


def _parser(model: type[Settings], title: str = "") -> _Parser:
    parser = _Parser(usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    group = parser.add_argument_group(title, argument_default=argparse.SUPPRESS)
    for name, field in model.model_fields.items():
        text = (field.description or "").replace("%", "%%")
        if field.annotation is bool:
            group.add_argument(_flag(name), action="store_true", help=text)
        else:
            default = "" if field.default in (None, "") else f" [default: {field.default}]"
            group.add_argument(_flag(name), metavar="X", help=text + default)
    return parser


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
