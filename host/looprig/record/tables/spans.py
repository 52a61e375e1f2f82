"""Follows the stretches in which something was amiss: pauses, absences and gaps."""

from typing import Any

import pandas as pd

from looprig.engine.inputs import Gap
from looprig.record.format.coverage import Coverage
from looprig.record.tables.frames import frame_of
from looprig.record.tables.timeline import Timeline
from looprig.tables.catalogue import TABLES

ENDURING_CAUSES = ("muted", "missed", "clock")

_Span = list[Any]
"""A row of one of the three tables. Each begins with its start and its end, in seconds."""


class Spans:
    """Damage may have taken the end of a span. What follows it then shows that the span is over."""

    def __init__(self, timeline: Timeline, coverage: Coverage) -> None:
        self._seconds, self._coverage = timeline.seconds, coverage
        self._rows: dict[str, list[_Span]] = {"pauses": [], "absences": [], "gaps": []}
        self._harmful: list[_Span] = []
        self._latest_gaps: dict[tuple[str, str, str], _Span] = {}
        self._pause: _Span | None = None
        self._damage: _Span | None = None
        self._absences: dict[str, _Span] = {}
        self._damaged_until_s: float | None = None

    @property
    def now_s(self) -> float:
        """The time that the record has reached."""
        return self._seconds(self._coverage.last_ns)

    def pause(self, reason: str) -> None:
        """Begins a pause, unless one is under way."""
        self._pause = self._pause or self._add("pauses", [self.now_s, None, reason])

    def end_pause(self) -> None:
        """Ends the pause, if there is one."""
        if self._pause:
            self._pause[1], self._pause = self.now_s, None

    def leave(self, source: str, time_ns: int) -> None:
        """Begins a source's absence, unless it is absent already."""
        if source not in self._absences:
            self._absences[source] = self._add("absences", [self._seconds(time_ns), None, source])

    def arrive(self, source: str, time_ns: int) -> None:
        """Ends a source's absence."""
        if absence := self._absences.pop(source, None):
            absence[1] = self._seconds(time_ns)

    def lose(self, gap: Gap) -> None:
        """A gap that endures is told piece by piece, and is one row."""
        from_s, to_s = self._seconds(gap.from_ns), self._seconds(gap.to_ns)
        if gap.is_harmful:
            self._harmful.append([from_s, to_s, gap.source])
        key = gap.source, gap.stream, gap.cause
        row = self._latest_gaps.get(key)
        if row and gap.cause in ENDURING_CAUSES and from_s <= row[1]:
            row[0], row[1] = min(row[0], from_s), max(row[1], to_s)
            row[4] = None if gap.lost is None else row[4] + gap.lost
        else:
            row = [from_s, to_s, gap.source, gap.stream, gap.lost, gap.cause]
            self._latest_gaps[key] = self._add("gaps", row)

    def harmful_gaps(self) -> pd.DataFrame:
        """The times and sources of the gaps in which something could have been lost to the task."""
        rows = [span[:3] for span in self._harmful]
        frame = pd.DataFrame(rows, columns=["from_s", "to_s", "source"])
        return frame.astype({"from_s": float, "to_s": float})

    def begin_damage(self) -> None:
        """Begins a gap for entries that cannot be read."""
        self._damage = self._damage or self._break_off("record", "damaged")

    def end_damage(self) -> None:
        """Ends that gap, since entries can be read again."""
        if self._damage:
            self._damage[1] = self._damaged_until_s = self.now_s
            self._damage = None

    def see_play(self, source: str | None) -> None:
        """The task has run, and this source has been heard."""
        if (until_s := self._damaged_until_s) is None:
            return
        if self._pause and self._pause[0] <= until_s:
            self._pause[1], self._pause = until_s, None
        for heard in (source, "screen"):
            if heard in self._absences and self._absences[heard][0] <= until_s:
                self._absences.pop(heard)[1] = until_s

    def tables(self, has_ended: bool) -> dict[str, pd.DataFrame]:
        """Ends what is still open, and returns the tables. A record that breaks off gets a gap."""
        self.end_pause()
        for absence in self._absences.values():
            absence[1] = self.now_s
        if not has_ended:
            self._break_off("host", "crash")
        tables = {name: frame_of(TABLES[name], rows) for name, rows in self._rows.items()}
        tables["gaps"] = tables["gaps"].astype({"lost": "Int64"})
        return tables

    def _break_off(self, source: str, cause: str) -> _Span:
        """The gap that begins where the entries break off."""
        from_s = self._seconds(self._coverage.complete_ns)
        self._harmful.append(self._add("gaps", [from_s, None, source, "all", None, cause]))
        return self._harmful[-1]

    def _add(self, table: str, span: _Span) -> _Span:
        self._rows[table].append(span)
        return span
