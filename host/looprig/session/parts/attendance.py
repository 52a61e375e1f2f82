"""Knows which sources are present, and what has been missed of those that are not."""

from collections.abc import Iterable, Iterator

from looprig.engine.inputs import Gap
from looprig.session.events import Arrived, Left
from looprig.session.facts import Presence
from looprig.session.sources import Source


class Attendance:
    """`present` has what each source told as it came. `troubles` say why the others have gone."""

    def __init__(self) -> None:
        self.present: dict[Source, Arrived] = {}
        self.troubles: dict[Source, str] = {}
        self._absent_on_record: set[Source] = set()
        self._unheard_since_ns: dict[Source, int] = {}

    def arrive(self, arrived: Arrived) -> None:
        """The source is present from now on."""
        self.present[arrived.source] = arrived
        self.troubles.pop(arrived.source, None)
        self._absent_on_record.discard(arrived.source)

    def leave(self, left: Left) -> None:
        """The source is absent from now on."""
        self.present.pop(left.source, None)
        self.troubles[left.source] = left.trouble

    def note_absences(self, sources: Iterable[Source], since_ns: int) -> Iterator[Presence]:
        """An entry for each of these that is absent, unless the record says so already."""
        for source in sources:
            if source not in self.present and source not in self._absent_on_record:
                self._absent_on_record.add(source)
                yield Presence(since_ns, str(source), False)

    def begin_gap(self, source: Source, since_ns: int) -> None:
        """What the source does from now on is lost."""
        self._unheard_since_ns.setdefault(source, since_ns)

    def end_gaps(self, time_ns: int, only: Source | None = None) -> Iterator[Gap]:
        """Ends the gap of one source, or those of all."""
        for source in [only] if only else list(self._unheard_since_ns):
            if (since_ns := self._unheard_since_ns.pop(source, time_ns)) < time_ns:
                yield Gap(str(source), "all", since_ns, time_ns, None, "disconnected")
