"""The rules of levels, codes, reflexes, channels and encoders: sections 8 to 10."""

from itertools import pairwise

from looprig.boards.conform.examiner import Examiner, NotApplicable, Rule, Unchecked, require
from looprig.boards.conform.jumper import Jumper, jumpers_of
from looprig.boards.conform.outputs import NEVER_US
from looprig.wire.messages import ENDLESS, Arm, Kind, Set, Stop

_SILENCE_S = 1.3
_PULSE_US = 2000
_ON_TIME_US = _REFLEX_US = 500


def _jumper(examiner: Examiner, is_valve: bool = False) -> Jumper:
    """One whose output is a valve, or is none, in a new session."""
    if not (examiner.description.sets and (examiner.description.valves or not is_valve)):
        raise NotApplicable(
            "it has no valves" if examiner.description.sets else "it cannot set levels"
        )
    for jumper in jumpers_of(examiner, "output"):
        name = jumper.limits.name
        if (
            examiner.description.has_valve(name) == is_valve
            and examiner.description.bits_of(name) == 1
        ):
            examiner.open_session()
            return jumper
    kind = (
        "a valve's pin, with the valve taken off," if is_valve else "a plain pin that is no valve"
    )
    raise Unchecked(f"wire {kind} to an input, and use --jumper")


def _level(jumper: Jumper, command: int, value: int) -> Set:
    return Set(command, jumper.output, 0, NEVER_US, value, 0)


def _fall_silent(examiner: Examiner) -> None:
    examiner.acknowledges = False
    list(examiner.listen(_SILENCE_S))
    examiner.acknowledges = True


def _reflex(examiner: Examiner, times: int) -> tuple[Jumper, Arm]:
    """It answers each pulse of the jumper's output with the next, so it keeps itself going."""
    if not examiner.description.reflexes:
        raise NotApplicable("it has no reflexes")
    jumper = _jumper(examiner)
    width_us = min(_PULSE_US, jumper.limits.longest_us)
    delay_us = round(width_us / jumper.limits.duty) + examiner.description.debounce_us + 20_000
    trigger = jumper.input, int(not jumper.inverts), delay_us, times
    return jumper, Arm(0, jumper.output, width_us, NEVER_US, 1, 0, *trigger)


def _set_off(examiner: Examiner, jumper: Jumper, arm: Arm, rounds: float) -> None:
    examiner.during(0.01, lambda: examiner.send(arm))
    examiner.during(
        rounds * arm.delay_us / 1e6, lambda: examiner.send(jumper.pulse(1, arm.width_us))
    )


def values_must_fit(examiner: Examiner) -> None:
    """8: a value that is too large for its output is refused"""
    board = examiner.description
    narrow = [n for n, output in enumerate(board.outputs) if board.bits_of(output.name) < 16]
    narrow = [n for n in narrow if not board.may_be_a_valve(board.outputs[n].name)]
    if not (board.sets and narrow):
        raise NotApplicable("it has no such output")
    examiner.open_session()
    too_large = 1 << board.bits_of(board.outputs[narrow[0]].name)
    examiner.during(0.02, lambda: examiner.send(Set(0, narrow[0], 1, NEVER_US, too_large, 0)))
    require(Kind.REFUSED in [event.kind for event in examiner.events()], "it was not refused")


def levels_stay(examiner: Examiner) -> None:
    """8: a level stays until it is changed, or until STOP"""
    jumper = _jumper(examiner)
    for command, value in enumerate((1, 0, 1)):
        examiner.send(_level(jumper, command, value))
        jumper.settle(min(jumper.limits.longest_us, 200_000))
        require(jumper.is_active() == bool(value), f"{jumper.name} was not {value} when set so")
    examiner.send(Stop())
    examiner.session = 0
    jumper.settle()
    require(not jumper.is_active(), "it was still on after STOP")


def levels_fall(examiner: Examiner) -> None:
    """8: a level falls when the host has been silent for a second, and that is reported"""
    jumper = _jumper(examiner)
    examiner.during(0.02, lambda: examiner.send(_level(jumper, 0, 1)))
    silent_from_us = examiner.exchange().received_us
    _fall_silent(examiner)
    jumper.settle()
    require(not jumper.is_active(), "it was still on")
    examiner.during(0.2)
    require(falls := jumper.reports(Kind.FELL), "its fall was not reported")
    after_s = (falls[0].device_us - silent_from_us) / 1e6
    require(0.9 <= after_s <= 1.2, f"it fell after {after_s:.2f} s")


def valves_hold_no_level(examiner: Examiner) -> None:
    """8: a valve that is set open shuts after its longest pulse, and cannot be armed endlessly"""
    jumper = _jumper(examiner, is_valve=True)
    examiner.send(_level(jumper, 0, 1))
    jumper.settle(jumper.limits.longest_us)
    require(
        [edge.is_active for edge in jumper.edges()] == [True, False], "it did not open and shut"
    )
    if examiner.description.reflexes:
        endless = Arm(1, jumper.output, 1, NEVER_US, 1, 0, jumper.input, 1, 0, ENDLESS)
        examiner.during(0.02, lambda: examiner.send(endless))
        require(jumper.reports(Kind.REFUSED), "an endless reflex was not refused")


def times_are_kept(examiner: Examiner) -> None:
    """8: a pulse for a given time begins at that time"""
    jumper = _jumper(examiner)
    at_us, width_us = (
        examiner.exchange().replied_us + 100_000,
        min(_PULSE_US, jumper.limits.longest_us),
    )
    examiner.during(
        0.12, lambda: examiner.send(Set(0, jumper.output, width_us, NEVER_US, 1, at_us))
    )
    jumper.settle(width_us)
    require(edges := jumper.edges(), "it did not fire")
    off_us = edges[0].device_us - at_us
    require(
        abs(off_us) <= _ON_TIME_US + examiner.description.stamp_error_us, f"it was {off_us} µs off"
    )


def reflexes_act(examiner: Examiner) -> None:
    """9: a reflex acts after its delay, as often as it was armed for, and reports each time"""
    jumper, arm = _reflex(examiner, times=2)
    _set_off(examiner, jumper, arm, rounds=5)
    rises_us = [edge.device_us for edge in jumper.edges() if edge.is_active]
    require(len(rises_us) == 3, f"it acted {len(rises_us) - 1} times, and not twice")
    require(len(jumper.reports(Kind.REFLEX)) == 2, "it did not report each time")
    require(
        Kind.DISARMED in [event.kind for event in examiner.events()], "its end was not reported"
    )
    for rise_us, next_us in pairwise(rises_us):
        late_us, error_us = next_us - rise_us - arm.delay_us, examiner.description.stamp_error_us
        require(
            -2 * error_us - 100 <= late_us <= _REFLEX_US + 2 * error_us, f"it was {late_us} µs late"
        )


def reflexes_end(examiner: Examiner) -> None:
    """9: a reflex ends when it is disarmed, and when the host has been silent for a second"""
    for way in ("a disarming", "silence"):
        jumper, arm = _reflex(examiner, ENDLESS)
        _set_off(examiner, jumper, arm, rounds=2.5)
        if way == "silence":
            _fall_silent(examiner)
        else:
            examiner.send(Arm(2, jumper.output, 0, NEVER_US, 0, 0, jumper.input, 0, 0, 0))
        examiner.during(0.2 + 2 * arm.delay_us / 1e6)
        count = len(jumper.edges())
        examiner.during(3 * arm.delay_us / 1e6)
        require(count > 2, "it never acted")
        require(len(jumper.edges()) == count, f"it went on after {way}")


def channels_keep_their_pace(examiner: Examiner) -> None:
    """10: the scans of its channels come at their period, with none missed"""
    if not (examiner.description.channels and examiner.description.scans):
        raise NotApplicable("it has no channels")
    examiner.open_session()
    examiner.during(0.5)
    stamps_us, (period_us, scans) = examiner.sample_stamps_us(), examiner.description.scans
    require(len(stamps_us) * scans * period_us >= 400_000, f"only {len(stamps_us)} records came")
    for stamp_us, next_us in pairwise(stamps_us):
        apart_us = next_us - stamp_us
        require(abs(apart_us - scans * period_us) <= period_us / 2, f"two lay {apart_us} µs apart")


def encoder_tells_its_count(examiner: Examiner) -> None:
    """10: an encoder's count is reported at the start of a session"""
    if not examiner.description.encoder:
        raise NotApplicable("it has no encoder")
    examiner.open_session()
    examiner.during(0.1)
    require(Kind.TURNED in [event.kind for event in examiner.events()], "it was not reported")


def values_are_true(examiner: Examiner) -> None:
    """8, 10: a code's bits change together, and channels and encoders read true"""
    board = examiner.description
    if not (board.all_channels or any(1 < bits < 16 for bits in board.bits)):
        raise NotApplicable("it has none of these")
    raise Unchecked(
        "look at a code with a scope; in `device monitor`, apply known values and turn the encoder "
        "a whole round"
    )


RULES: tuple[Rule, ...] = (
    values_must_fit,
    levels_stay,
    levels_fall,
    valves_hold_no_level,
    times_are_kept,
    reflexes_act,
    reflexes_end,
    channels_keep_their_pace,
    encoder_tells_its_count,
    values_are_true,
)
