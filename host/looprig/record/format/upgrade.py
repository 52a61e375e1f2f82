"""Reads into a record of format 1 what format 2 says outright."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from looprig.engine.engine import Step
from looprig.engine.inputs import Gap, Play
from looprig.record.format.entries import Attached, Ending, Entry, Header, Past, Recalled
from looprig.record.format.repeats import Bulk
from looprig.session.facts import Answer, PhaseChange, Presence
from looprig.session.phases import Phase

_Read = TypeVar("_Read", bound=Entry | Bulk)


def upgraded(header: Header, entries: Iterable[_Read]) -> Iterable[_Read | Entry]:
    """The entries, with numbered questions and with the debriefing."""
    return entries if header.format > 1 else _from_format_1(header, entries)


def _from_format_1(header: Header, entries: Iterable[_Read]) -> Iterator[_Read | Entry]:
    """Format 1 knew a question by its words, and a resumption began by repeating the answers.

    A session that had been played showed its debriefing at every end but a crash.
    """
    closing = header.experiment.closing
    numbers = {question.text: n for n, question in reversed([*enumerate(closing.questions, 1)])}
    debriefing = [Phase.DEBRIEFING, Phase.REVIEW, Phase.CLOSED] if closing.debriefing else []
    is_catching_up, has_played, had_ended = header.resumes is not None, False, False
    for entry in entries:
        input = entry.input if isinstance(entry, Step | Past) else None
        has_played |= isinstance(input, Play)
        had_ended |= has_played and isinstance(input, Gap) and input.cause == "interrupted"
        begins = isinstance(entry, Step) and isinstance(input, Play)
        if is_catching_up and (begins or isinstance(entry, Presence | Attached | Ending)):
            is_catching_up = False
            if had_ended:
                yield from (Recalled(PhaseChange(0, phase)) for phase in debriefing)
        if isinstance(entry, Ending) and has_played:
            yield from (PhaseChange(entry.time_ns, phase) for phase in debriefing)
        if isinstance(entry, Answer):
            answer = (
                entry if entry.is_consent else replace(entry, number=numbers.get(entry.question))
            )
            yield Recalled(answer) if is_catching_up else answer
        else:
            yield entry
