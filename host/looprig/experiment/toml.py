"""Reads TOML, and quickly refuses what would cost the parser too much time, memory or stack."""

import re
import tomllib
from pathlib import Path
from typing import Any

from looprig.errors import InputError
from looprig.files import read_text

LIMIT_MB = 5
_DEEPEST = 32
_LONGEST_WORD = 200

# Each may run to the end of the text, so that no search for a missing quote is repeated.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]|\\.?|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]|\\.?)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+",
    re.DOTALL,
)
_LONG_WORD = re.compile(rf"(?<![\w-])[\w-]{{{_LONGEST_WORD + 1}}}")
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{_DEEPEST}}}")
_BRACKET = re.compile(r"[\[\]{}]")
_TOO_DEEP = f"tables and lists may be nested at most {_DEEPEST} deep"


def read_toml(path: Path) -> dict[str, Any]:
    """Raises InputError, with the line and a cure, if the file is not TOML."""
    text = read_text(path, LIMIT_MB)
    try:
        return parse_toml(text, str(path))
    except tomllib.TOMLDecodeError as error:
        cure = "text needs straight quotes, decimals a point, and paths / for \\"
        if "\N{NO-BREAK SPACE}" in _STRING_OR_COMMENT.sub("", text):
            cure = "it has a non-breaking space; type an ordinary one there"
        raise InputError(f"{path}: not valid TOML: {error}; {cure}") from None


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    """Raises InputError beyond a limit, and TOMLDecodeError if it is not TOML."""
    bare = _STRING_OR_COMMENT.sub(lambda found: "s" + "\n" * found[0].count("\n"), text)

    def refuse(found: re.Match[str], problem: str) -> InputError:
        line = bare.count("\n", 0, found.start()) + 1
        return InputError(f"{origin}: line {line}: {problem}")

    if found := _LONG_WORD.search(bare):
        raise refuse(found, f"a number or a key may have at most {_LONGEST_WORD} characters")
    if found := _LONG_KEY.search(bare):
        raise refuse(found, f"a key may have at most {_DEEPEST} parts")
    depth = 0
    for found in _BRACKET.finditer(bare):
        depth += 1 if found[0] in "[{" else -1
        if depth > _DEEPEST:
            raise refuse(found, _TOO_DEEP)
    document = tomllib.loads(text)
    _check_values(document, origin)
    return document


def _check_values(value: object, origin: str, depth: int = 0) -> None:
    """Dotted keys and brackets add up. No file's name and no spreadsheet can hold a NUL."""
    if depth > _DEEPEST:
        raise InputError(f"{origin}: {_TOO_DEEP}")
    if isinstance(value, str) and "\0" in value:
        raise InputError(f"{origin}: a text has the character \\u0000; remove it")
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            _check_values(member, origin, depth + 1)
