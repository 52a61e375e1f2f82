"""How far a record is known to be complete, for one that breaks off."""

from looprig.record.format.entries import Entry, Header, Probe, time_of

_IN_FLIGHT_NS = 100_000_000  # a key pressed this long before the last entry may not have arrived


class Coverage:
    """Follows a record's entries, to tell up to when nothing can be missing."""

    def __init__(self, header: Header) -> None:
        self.last_ns = self._started_ns = header.started_ns
        self._boards_ns: dict[str, int] = {}

    @property
    def complete_ns(self) -> int:
        """A board's backlog can reach further back than anything that the host has seen."""
        return max(self._started_ns, min([self.last_ns - _IN_FLIGHT_NS, *self._boards_ns.values()]))

    def reach(self, time_ns: int) -> None:
        """The record goes at least this far."""
        if time_ns > self.last_ns:
            self.last_ns = time_ns

    def take(self, entry: Entry) -> None:
        """Takes the entries in their order."""
        self.reach(time_of(entry) or 0)
        if type(entry) is Probe and entry.complete_ns is not None:
            self._boards_ns[entry.clock] = entry.complete_ns
