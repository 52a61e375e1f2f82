"""Turns an entry into JSON and back."""

from collections.abc import Iterator
from typing import Any

from msgspec import ValidationError, convert, json

from looprig.engine.plain import to_plain
from looprig.experiment.schema.file import ExperimentFile
from looprig.record.format.entries import Entry


def _from_object(value: object) -> Any:
    return value.as_written() if isinstance(value, ExperimentFile) else to_plain(value)


def _to_experiment(_type: type, document: object) -> ExperimentFile:
    return ExperimentFile.model_validate(document, strict=False)


to_bytes = json.Encoder(enc_hook=_from_object).encode
_decode = json.Decoder(Entry, dec_hook=_to_experiment).decode


def from_bytes(data: bytes) -> Entry:
    """Raises ValueError or RecursionError if it is no entry."""
    try:
        return _decode(data)
    except ValidationError:
        entry = json.decode(data)
        for part in _parts(entry):
            _mend(part)
        return convert(entry, Entry, dec_hook=_to_experiment)


def schema_of(entry: type[Entry]) -> dict[str, Any]:
    """With the entry's own fields at the top, where MCAP viewers look for them."""
    definitions = json.schema(entry, schema_hook=lambda _: {"type": "object"})["$defs"]
    return {**definitions[entry.__name__], "$defs": definitions}


def _parts(value: object) -> Iterator[dict[str, Any]]:
    """An entry, and the inputs, rows and events in it."""
    if isinstance(value, dict):
        yield value
        for key in ("input", "edges", "rows", "events"):
            yield from _parts(value.get(key))
    elif isinstance(value, list):
        for member in value:
            yield from _parts(member)


def _mend(part: dict[str, Any]) -> None:
    """Format 1 holds a task's names and times unchecked, such as True for the name of a stick."""
    for key in part.keys() & {"control", "name", "table", "event"}:
        part[key] = str(part[key])
    for key in part.keys() & {"at_ns", "time_ns", "applied_ns"}:
        part[key] = _whole(part[key])
    if isinstance(part.get("offsets_ns"), list):
        part["offsets_ns"] = [_whole(offset) for offset in part["offsets_ns"]]


def _whole(time_ns: object) -> object:
    return round(time_ns) if isinstance(time_ns, float) else time_ns
