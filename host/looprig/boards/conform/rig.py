"""The rules of levels, codes, reflexes, channels and encoders: sections 8 to 10."""

from itertools import pairwise

from looprig.boards.conform.examiner import Examiner, NotApplicable, Rule, Unchecked, require
from looprig.boards.conform.jumper import Jumper, jumpers_of
from looprig.boards.conform.outputs import NEVER_US
from looprig.wire.messages import ENDLESS, Arm, Kind, Set, Stop

_SILENCE_S = 1.3
_PULSE_US = 2000
_ON_TIME_US = _REFLEX_US = 500


def _jumper(it: Examiner, is_valve: bool = False) -> Jumper:
    """One whose output is a valve, or is none, in a new session."""
    if not (it.description.sets and (it.description.valves or not is_valve)):
        raise NotApplicable("it has no valves" if it.description.sets else "it cannot set levels")
    for jumper in jumpers_of(it, "output"):
        name = jumper.limits.name
        if it.description.has_valve(name) == is_valve and it.description.bits_of(name) == 1:
            it.open_session()
            return jumper
    kind = (
        "a valve's pin, with the valve taken off," if is_valve else "a plain pin that is no valve"
    )
    raise Unchecked(f"wire {kind} to an input, and use --jumper")


def _level(jumper: Jumper, command: int, value: int) -> Set:
    return Set(command, jumper.output, 0, NEVER_US, value, 0)


def _fall_silent(it: Examiner) -> None:
    it.acknowledges = False
    list(it.listen(_SILENCE_S))
    it.acknowledges = True


def _reflex(it: Examiner, times: int) -> tuple[Jumper, Arm]:
    """It answers each pulse of the jumper's output with the next, so it keeps itself going."""
    if not it.description.reflexes:
        raise NotApplicable("it has no reflexes")
    jumper = _jumper(it)
    width_us = min(_PULSE_US, jumper.limits.longest_us)
    delay_us = round(width_us / jumper.limits.duty) + it.description.debounce_us + 20_000
    trigger = jumper.input, int(not jumper.inverts), delay_us, times
    return jumper, Arm(0, jumper.output, width_us, NEVER_US, 1, 0, *trigger)


def _set_off(it: Examiner, jumper: Jumper, arm: Arm, rounds: float) -> None:
    it.during(0.01, lambda: it.send(arm))
    it.during(rounds * arm.delay_us / 1e6, lambda: it.send(jumper.pulse(1, arm.width_us)))


def values_must_fit(it: Examiner) -> None:
    """8: a value that is too large for its output is refused"""
    board = it.description
    narrow = [n for n, output in enumerate(board.outputs) if board.bits_of(output.name) < 16]
    narrow = [n for n in narrow if not board.may_be_a_valve(board.outputs[n].name)]
    if not (board.sets and narrow):
        raise NotApplicable("it has no such output")
    it.open_session()
    too_large = 1 << board.bits_of(board.outputs[narrow[0]].name)
    it.during(0.02, lambda: it.send(Set(0, narrow[0], 1, NEVER_US, too_large, 0)))
    require(Kind.REFUSED in [event.kind for event in it.events()], "it was not refused")


def levels_stay(it: Examiner) -> None:
    """8: a level stays until it is changed, or until STOP"""
    jumper = _jumper(it)
    for command, value in enumerate((1, 0, 1)):
        it.send(_level(jumper, command, value))
        jumper.settle(min(jumper.limits.longest_us, 200_000))
        require(jumper.is_active() == bool(value), f"{jumper.name} was not {value} when set so")
    it.send(Stop())
    it.session = 0
    jumper.settle()
    require(not jumper.is_active(), "it was still on after STOP")


def levels_fall(it: Examiner) -> None:
    """8: a level falls when the host has been silent for a second, and that is reported"""
    jumper = _jumper(it)
    it.during(0.02, lambda: it.send(_level(jumper, 0, 1)))
    silent_from_us = it.exchange().received_us
    _fall_silent(it)
    jumper.settle()
    require(not jumper.is_active(), "it was still on")
    it.during(0.2)
    require(falls := jumper.reports(Kind.FELL), "its fall was not reported")
    after_s = (falls[0].device_us - silent_from_us) / 1e6
    require(0.9 <= after_s <= 1.2, f"it fell after {after_s:.2f} s")


def valves_hold_no_level(it: Examiner) -> None:
    """8: a valve that is set open shuts after its longest pulse, and cannot be armed endlessly"""
    jumper = _jumper(it, is_valve=True)
    it.send(_level(jumper, 0, 1))
    jumper.settle(jumper.limits.longest_us)
    require(
        [edge.is_active for edge in jumper.edges()] == [True, False], "it did not open and shut"
    )
    if it.description.reflexes:
        endless = Arm(1, jumper.output, 1, NEVER_US, 1, 0, jumper.input, 1, 0, ENDLESS)
        it.during(0.02, lambda: it.send(endless))
        require(jumper.reports(Kind.REFUSED), "an endless reflex was not refused")


def times_are_kept(it: Examiner) -> None:
    """8: a pulse for a given time begins at that time"""
    jumper = _jumper(it)
    at_us, width_us = it.exchange().replied_us + 100_000, min(_PULSE_US, jumper.limits.longest_us)
    it.during(0.12, lambda: it.send(Set(0, jumper.output, width_us, NEVER_US, 1, at_us)))
    jumper.settle(width_us)
    require(edges := jumper.edges(), "it did not fire")
    off_us = edges[0].device_us - at_us
    require(abs(off_us) <= _ON_TIME_US + it.description.stamp_error_us, f"it was {off_us} µs off")


def reflexes_act(it: Examiner) -> None:
    """9: a reflex acts after its delay, as often as it was armed for, and reports each time"""
    jumper, arm = _reflex(it, times=2)
    _set_off(it, jumper, arm, rounds=5)
    rises_us = [edge.device_us for edge in jumper.edges() if edge.is_active]
    require(len(rises_us) == 3, f"it acted {len(rises_us) - 1} times, and not twice")
    require(len(jumper.reports(Kind.REFLEX)) == 2, "it did not report each time")
    require(Kind.DISARMED in [event.kind for event in it.events()], "its end was not reported")
    for rise_us, next_us in pairwise(rises_us):
        late_us, error_us = next_us - rise_us - arm.delay_us, it.description.stamp_error_us
        require(
            -2 * error_us - 100 <= late_us <= _REFLEX_US + 2 * error_us, f"it was {late_us} µs late"
        )


def reflexes_end(it: Examiner) -> None:
    """9: a reflex ends when it is disarmed, and when the host has been silent for a second"""
    for way in ("a disarming", "silence"):
        jumper, arm = _reflex(it, ENDLESS)
        _set_off(it, jumper, arm, rounds=2.5)
        if way == "silence":
            _fall_silent(it)
        else:
            it.send(Arm(2, jumper.output, 0, NEVER_US, 0, 0, jumper.input, 0, 0, 0))
        it.during(0.2 + 2 * arm.delay_us / 1e6)
        count = len(jumper.edges())
        it.during(3 * arm.delay_us / 1e6)
        require(count > 2, "it never acted")
        require(len(jumper.edges()) == count, f"it went on after {way}")


def channels_keep_their_pace(it: Examiner) -> None:
    """10: the scans of its channels come at their period, with none missed"""
    if not (it.description.channels and it.description.scans):
        raise NotApplicable("it has no channels")
    it.open_session()
    it.during(0.5)
    stamps_us, (period_us, scans) = it.sample_stamps_us(), it.description.scans
    require(len(stamps_us) * scans * period_us >= 400_000, f"only {len(stamps_us)} records came")
    for stamp_us, next_us in pairwise(stamps_us):
        apart_us = next_us - stamp_us
        require(abs(apart_us - scans * period_us) <= period_us / 2, f"two lay {apart_us} µs apart")


def encoder_tells_its_count(it: Examiner) -> None:
    """10: an encoder's count is reported at the start of a session"""
    if not it.description.encoder:
        raise NotApplicable("it has no encoder")
    it.open_session()
    it.during(0.1)
    require(Kind.TURNED in [event.kind for event in it.events()], "it was not reported")


def values_are_true(it: Examiner) -> None:
    """8, 10: a code's bits change together, and channels and encoders read true"""
    board = it.description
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
