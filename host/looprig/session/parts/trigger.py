"""Holds the start until a signal has come, such as a scanner's trigger."""

from looprig.engine.inputs import Input, Signal
from looprig.experiment.schema.file import SessionTable


class Trigger:
    """`time_ns` is that of the edge at which the task is to start, once it has come."""

    def __init__(self, table: SessionTable) -> None:
        self.name, self._wanted = table.start_on, table.start_at_edge
        self.time_ns: int | None = None
        self._since_ns: int | None = None
        self._edges = 0

    @property
    def is_awaited(self) -> bool:
        """Whether nothing else holds the start."""
        return self._since_ns is not None and self.time_ns is None

    @property
    def awaited(self) -> str:
        """In words."""
        return (
            str(self.name) if self._wanted == 1 else f"{self.name}: {self._edges} of {self._wanted}"
        )

    def listen(self, now_ns: int) -> bool:
        """Tells whether it has only just begun to."""
        is_new = self._since_ns is None
        self._since_ns = now_ns if is_new else self._since_ns
        return is_new

    def forget(self) -> None:
        """Something else holds the start, so edges count anew."""
        self._since_ns, self.time_ns, self._edges = None, None, 0

    def take(self, input: Input) -> bool:
        """Tells whether this is the edge."""
        if not (self.is_awaited and isinstance(input, Signal) and input.name == self.name):
            return False
        self._edges += input.value == 1 and input.time_ns >= (self._since_ns or 0)
        if self._edges == self._wanted:
            self.time_ns = input.time_ns
        return self.time_ns is not None
