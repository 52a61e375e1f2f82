"""Makes plain values and JSON of what a task gives. NumPy's numbers count as Python's."""

from typing import Any

from msgspec import json, to_builtins


def _unwrap(value: Any) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} cannot be recorded; use numbers, text and lists")
    return value.tolist()


to_json = json.Encoder(enc_hook=_unwrap).encode


def to_plain(value: object) -> Any:
    """The value as dicts, lists, numbers and text."""
    return to_builtins(value, enc_hook=_unwrap)
