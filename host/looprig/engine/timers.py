"""An action that waits for its time."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(order=True, slots=True)
class Timer:
    """An action that is due at a task time."""

    due_ns: int
    order: int
    action: Callable[[], None] | None = field(compare=False)

    def cancel(self) -> None:
        """It does no harm if the action has been done."""
        self.action = None
