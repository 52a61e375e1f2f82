"""The rules of outputs: section 7."""

from looprig.boards.conform.examiner import Examiner, NotApplicable, Rule, Unchecked, require
from looprig.wire.messages import Event, Kind, Pulse

NEVER_US = 2**47
_TEST_PULSE_US = 20_000
_OUTCOMES = Kind.FIRED, Kind.ENDED, Kind.EXPIRED, Kind.REFUSED


def _results(examiner: Examiner, *commands: Pulse, seconds: float = 0.05) -> list[Event]:
    before = len(examiner.events())
    examiner.during(seconds, lambda: [examiner.send(command) for command in commands])
    return [event for event in examiner.events()[before:] if event.kind in _OUTCOMES]


def _require_kinds(events: list[Event], *kinds: Kind) -> None:
    got = [Kind(event.kind).name.lower() for event in events]
    require([event.kind for event in events] == list(kinds), f"the outcomes were {got}")


def _open(examiner: Examiner) -> None:
    if not examiner.description.outputs:
        raise NotApplicable("it has no outputs")
    examiner.open_session()


def _open_to_fire(examiner: Examiner) -> int:
    _open(examiner)
    name = examiner.options.fire or next((output for output, _ in examiner.options.jumpers), None)
    if name is None:
        raise Unchecked("use --fire OUTPUT, with nothing on it that could do harm")
    return examiner.index_of("--fire", "output", name)


def await_rest(examiner: Examiner, index: int, width_us: int) -> None:
    """Waits until an output that has just begun such a pulse may fire again."""
    examiner.during(width_us / examiner.description.outputs[index].duty / 1e6 + 0.002)


def stale_commands_expire(examiner: Examiner) -> None:
    """7: a stale command is reported as expired"""
    _open(examiner)
    just_now_us = examiner.exchange().replied_us - 1
    _require_kinds(
        _results(examiner, Pulse(0, 0, 1, just_now_us)), Kind.EXPIRED
    )  # 1 µs moves no valve


def commands_count_once(examiner: Examiner) -> None:
    """7: a command has one outcome however often it comes, and a very old one has none"""
    _open(examiner)
    first, later, old = (Pulse(number, 255, 1, NEVER_US) for number in (5, 100, 6))
    events = _results(examiner, first, first, later, first, old, later)
    _require_kinds(events, Kind.REFUSED, Kind.REFUSED)
    require([event.value for event in events] == [5, 100], "the outcomes name other commands")


def limits_are_enforced(examiner: Examiner) -> None:
    """7: a pulse of no width, or longer than the output's longest, is refused"""
    index = _open_to_fire(examiner)
    widths_us = 0, examiner.description.outputs[index].longest_us + 1
    commands = (Pulse(n, index, width_us, NEVER_US) for n, width_us in enumerate(widths_us))
    _require_kinds(_results(examiner, *commands), Kind.REFUSED, Kind.REFUSED)


def pulses_fire_once(examiner: Examiner) -> None:
    """7: a pulse fires once and ends on time, and one that would overlap it is refused"""
    index = _open_to_fire(examiner)
    width_us = min(_TEST_PULSE_US, examiner.description.outputs[index].longest_us)
    pulse, overlapping = (Pulse(number, index, width_us, NEVER_US) for number in (0, 1))
    if width_us == _TEST_PULSE_US:
        events = _results(examiner, pulse, overlapping, pulse)
        _require_kinds(events, Kind.FIRED, Kind.REFUSED, Kind.ENDED)
    else:  # too short to be overlapped from here
        events = _results(examiner, pulse, pulse)
        _require_kinds(events, Kind.FIRED, Kind.ENDED)
    lasted_us = events[-1].device_us - events[0].device_us
    require(abs(lasted_us - width_us) <= 1000, f"it lasted {lasted_us} µs, not {width_us}")
    await_rest(examiner, index, width_us)


def outputs_rest(examiner: Examiner) -> None:
    """7: a pulse that comes before its output has rested is refused"""
    index = _open_to_fire(examiner)
    limits = examiner.description.outputs[index]
    width_us = min(5 * _TEST_PULSE_US, limits.longest_us, round(2e6 * limits.duty))
    examiner.send(Pulse(0, index, width_us, NEVER_US))
    for _ in examiner.listen(2):
        if any(event.kind == Kind.ENDED for event in examiner.events()):
            break
    second = _results(examiner, Pulse(1, index, 1, NEVER_US), seconds=0.005)
    await_rest(examiner, index, width_us)
    first = [event for event in examiner.events() if event.kind in _OUTCOMES and event.value == 0]
    _require_kinds(first, Kind.FIRED, Kind.ENDED)
    require(second, "the second command had no outcome")
    if second[0].device_us - first[0].device_us >= width_us / limits.duty - 100:
        raise Unchecked("its rest was over before a command could come; try another with --fire")
    _require_kinds(second, Kind.REFUSED)


def outputs_rest_after_a_cut(examiner: Examiner) -> None:
    """3, 7: an output also rests after a pulse that START has cut short"""
    index = _open_to_fire(examiner)
    limits = examiner.description.outputs[index]
    width_us = min(15 * _TEST_PULSE_US, limits.longest_us, round(2e6 * limits.duty))
    first = _results(examiner, Pulse(0, index, width_us, NEVER_US), seconds=width_us / 2e6)
    lasted_until_us = examiner.exchange().replied_us
    examiner.open_session()
    second = _results(examiner, Pulse(0, index, 1, NEVER_US), seconds=0.02)
    await_rest(examiner, index, width_us)
    require(first and second, "a command had no outcome")
    lasted_us = min(lasted_until_us - first[0].device_us, width_us)
    if second[0].device_us - first[0].device_us >= lasted_us / limits.duty - 100:
        raise Unchecked("its rest was over before a command could come; try another with --fire")
    _require_kinds(second, Kind.REFUSED)


RULES: tuple[Rule, ...] = (
    stale_commands_expire,
    commands_count_once,
    limits_are_enforced,
    pulses_fire_once,
    outputs_rest,
    outputs_rest_after_a_cut,
)
