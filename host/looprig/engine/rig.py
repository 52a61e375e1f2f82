"""What a task asks of its rig: levels, pulses, codes, rewards and reflexes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import count
from numbers import Integral, Real
from typing import Literal

from msgspec import Struct

from looprig.engine.timers import Timer
from looprig.errors import choices

Action = Literal["set", "pulse", "code", "reward", "arm", "disarm"]
MOST_TIMES = 10_000
_LONGEST_PULSE_S, _LONGEST_DELAY_S = 5, 10


@dataclass(frozen=True, slots=True)
class Reflex:
    """When the signal `on` takes the value `edge`, the board waits `delay_s` and pulses `output`.

    The pulse is as `stage.pulse` gives it, or lasts `seconds`. With a `level`, the output is set to
    that instead. It acts so many `times`, or with None until it is disarmed. Raises ValueError for
    a value that no board can take.
    """

    on: str
    output: str
    edge: int = 1
    delay_s: float = 0
    seconds: float | None = None
    level: float | None = None
    times: int | None = 1

    def __post_init__(self) -> None:
        if self.edge not in (0, 1):
            raise ValueError(f"a reflex's edge is 1 or 0, not {self.edge!r}")
        if not (isinstance(self.delay_s, Real) and 0 <= self.delay_s <= _LONGEST_DELAY_S):
            raise ValueError(
                f"a reflex's delay_s is from 0 to {_LONGEST_DELAY_S}, not {self.delay_s!r}"
            )
        if self.level is not None and self.seconds is not None:
            raise ValueError("give a reflex a level or seconds, and not both")
        times = self.times
        if not (times is None or (isinstance(times, Integral) and 0 < times <= MOST_TIMES)):
            raise ValueError(f"a reflex's times are 1 to {MOST_TIMES}, or None, not {times!r}")
        plain = {
            "edge": int(self.edge),
            "delay_s": float(self.delay_s),
            "seconds": checked_seconds(self.seconds),
            "level": None if self.level is None else checked_level(self.level),
            "times": times and int(times),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)


class Drive(Struct, frozen=True, omit_defaults=True):
    """One thing that is asked of an output, at a time on the host's clock.

    If it `is_timed`, that time lies just ahead, and the board is to keep it. With a `reflex`, it
    arms or disarms that, or is what it does where no board does it.
    """

    action: Action
    output: str
    at_ns: int
    value: float = 1
    seconds: float | None = None
    is_timed: bool = False
    reflex: Reflex | None = None


class Armed:
    """A reflex that `stage.arm` has armed."""

    def __init__(self, rig: "Rig", reflex: Reflex, then: Callable[[], None] | None) -> None:
        self.reflex, self.then, self.times_left = reflex, then, reflex.times
        self.number, self.ends_with_the_trial, self.is_due = rig.next_number(), False, False
        self._rig = rig

    def disarm(self) -> None:
        """What an edge has already set off is still done. It does no harm if it is spent."""
        self._rig.disarm(self)


class Rig:
    """`levels` are what outputs should hold now, and `armed` the reflexes, by their numbers.

    `host_ns` gives the task's present on the host's clock. A timer of `later` outlasts trials.
    """

    def __init__(
        self,
        signals: Collection[str],
        outputs: Collection[str],
        host_ns: Callable[[], int],
        later: Callable[[float, Callable[[], None]], Timer],
    ) -> None:
        self.drives: list[Drive] = []
        self.levels: dict[str, float] = {}
        self.armed: dict[int, Armed] = {}
        self._later_ns: dict[str, int] = {}
        self.next_number = count().__next__
        self._signals, self._outputs, self._host_ns, self._later = signals, outputs, host_ns, later

    def check_output(self, name: str) -> None:
        """Raises an error unless the task has declared this output."""
        _check_name(name, self._outputs, "outputs")

    def ask(self, drive: Drive) -> None:
        """A level for now does not undo one that has been asked for a later time."""
        if drive.action == "set" and drive.at_ns >= self._later_ns.get(drive.output, 0):
            self.levels[drive.output] = drive.value
            self._later_ns[drive.output] = drive.at_ns if drive.is_timed else 0
        self.drives.append(drive)

    def arm(self, reflex: Reflex, then: Callable[[], None] | None) -> Armed:
        """Checks a reflex, and asks for it to be armed."""
        if not isinstance(reflex, Reflex):
            raise TypeError(f"arm takes a looprig.Reflex, not a {type(reflex).__name__}")
        if then is not None and not callable(then):
            raise TypeError("then takes an action, such as then=self.go_on, without brackets")
        _check_name(reflex.on, self._signals, "signals")
        self.check_output(reflex.output)
        armed = Armed(self, reflex, then)
        self.armed[armed.number] = armed
        self.drives.append(Drive("arm", reflex.output, self._host_ns(), reflex=reflex))
        return armed

    def disarm(self, armed: Armed) -> None:
        """Asks for a reflex to be disarmed, unless it is already."""
        if self.armed.pop(armed.number, None):
            reflex = armed.reflex
            self.drives.append(Drive("disarm", reflex.output, self._host_ns(), reflex=reflex))

    def leave_trial(self) -> None:
        """Disarms the reflexes that were armed during the trial."""
        for armed in [other for other in self.armed.values() if other.ends_with_the_trial]:
            self.disarm(armed)

    def disarm_all(self) -> None:
        """Disarms every reflex."""
        self._later_ns.clear()  # they may be of another clock
        for armed in list(self.armed.values()):
            self.disarm(armed)

    def switch_off(self) -> None:
        """The task is over, and leaves nothing on."""
        self.disarm_all()
        for output in [name for name, level in self.levels.items() if level]:
            self.ask(Drive("set", output, self._host_ns(), 0))

    def note_action(self, number: int) -> Callable[[], None] | None:
        """A reflex has acted. Returns what the task wants done then."""
        if (armed := self.armed.get(number)) is None:
            return None
        if armed.reflex.level is not None:
            self.levels[armed.reflex.output] = armed.reflex.level
        if armed.times_left is not None:
            armed.times_left -= 1
            if not armed.times_left:
                del self.armed[number]
        return armed.then

    def act_for_a_board(self, signal: str, value: int, on_action: Callable[[int], None]) -> None:
        """No board has seen this edge, since a script or an agent has made it."""
        for armed in list(self.armed.values()):
            if (armed.reflex.on, armed.reflex.edge) != (signal, value) or armed.is_due:
                continue

            def act(armed: Armed = armed) -> None:
                reflex, armed.is_due = armed.reflex, False
                action, level = ("pulse", 1) if reflex.level is None else ("set", reflex.level)
                self.ask(
                    Drive(
                        action, reflex.output, self._host_ns(), level, reflex.seconds, reflex=reflex
                    )
                )
                on_action(armed.number)

            armed.is_due = True
            if armed.reflex.delay_s:
                self._later(armed.reflex.delay_s, act)
            else:
                act()


def checked_level(level: object) -> float:
    """Raises ValueError unless it is a truth value, or a share from 0 to 1."""
    if hasattr(level, "item"):  # NumPy's truth values are no numbers
        level = level.item()  # pyright: ignore[reportAttributeAccessIssue]
    if not (isinstance(level, int | float) and 0 <= level <= 1):
        raise ValueError(f"a level is True, False, or a share from 0 to 1, not {level!r}")
    return float(level)


def checked_seconds(seconds: object) -> float | None:
    """Raises ValueError unless it is None, or a length that a pulse can have."""
    if seconds is None:
        return None
    if not (isinstance(seconds, Real) and 1e-5 <= float(seconds) <= _LONGEST_PULSE_S):
        raise ValueError(f"a pulse lasts from 10 µs to {_LONGEST_PULSE_S} seconds, not {seconds!r}")
    return float(seconds)


def _check_name(name: str, known: Collection[str], kind: str) -> None:
    if name not in known:
        cure = choices(str(name), known) if known else f'declare it, as in {kind} = ("{name}",)'
        raise ValueError(f"{name!r} is not one of the task's {kind}; {cure}")
