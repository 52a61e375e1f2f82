"""The rules that only real edges and real levels can show: sections 5 and 7, through a jumper."""

from itertools import pairwise

from looprig.boards.conform.clock import require_fine_grain
from looprig.boards.conform.examiner import Examiner, Rule, Unchecked, require
from looprig.boards.conform.jumper import Jumper, jumpers_of
from looprig.wire.codec import encode
from looprig.wire.messages import Kind, Stop
from looprig.wire.news import FIRING_ERROR_NS

_FIRING_ERROR_US = FIRING_ERROR_NS // 1000
_ENDING_ERROR_US = 1000
_TAP_US = 1370
_BOUNCE_US = 300
_LONG_US = 300_000
_USUAL_QUIET_US = 3000  # all that is assumed of a device that does not say its shortest
_PULSES = 12
_LEFT_ON = "unless the polarity is swapped, the output is left on"


def edges_have_their_polarity(examiner: Examiner) -> None:
    """3, 5, 7: the input rests, is pressed by a pulse, and is released by its end"""
    for jumper in jumpers_of(examiner):
        examiner.open_session()
        jumper.settle()
        is_resting = not jumper.is_active()
        width_us = examiner.description.debounce_us + 5000
        jumper.begin(width_us)
        jumper.settle(width_us)
        levels = [edge.is_active for edge in jumper.edges()]
        require(levels, f"{jumper.name}: a pulse made no edge; check the wire, and that it rests")
        require(
            levels != [False, True],
            f"{jumper.name}: press and release are swapped. If one end is active low and the other "
            "is not, the description must say so in active_low",
        )
        require(levels != [True], f"{jumper.name}: the output is left on after its pulse")
        require(levels == [True, False], f"{jumper.name}: one pulse made {len(levels)} edges")
        require(is_resting and not jumper.is_active(), f"{jumper.name}: the levels are wrong")


def levels_show_a_press(examiner: Examiner) -> None:
    """3: a heartbeat's levels show an input that is held"""
    for jumper in jumpers_of(examiner):
        fired_us, width_us = jumper.begin(_LONG_US)
        examiner.during(_USUAL_QUIET_US / 1e6)
        was_pressed, is_active = bool(jumper.edges()), jumper.is_active()
        was_in_time = examiner.exchange().replied_us < fired_us + width_us
        jumper.settle(width_us)
        if not (was_pressed and was_in_time):
            raise Unchecked("no heartbeat came during a pulse; use an output with longer ones")
        require(is_active, f"{jumper.name}: the levels do not show the pulse")


def edges_have_their_times(examiner: Examiner) -> None:
    """5: a stamp is that of its edge, within the declared error, for a tap too"""
    error_us = examiner.description.stamp_error_us
    for jumper in jumpers_of(examiner):
        examiner.open_session()
        for command in range(_PULSES):
            # The widths differ by odd amounts, so that no coarse clock can fit them all.
            width_us = _TAP_US + 137 * command + command % 2 * examiner.description.debounce_us
            sent_us = examiner.exchange().replied_us
            examiner.send(jumper.pulse(command, width_us))
            jumper.settle(width_us)
            fired = jumper.reports(Kind.FIRED)
            require(len(fired) > command, f"{jumper.limits.name} did not fire")
            is_in_time = sent_us - error_us <= fired[-1].device_us <= examiner.exchange().replied_us
            require(is_in_time, "a pulse's stamp is not on the clock of the echoes")
        edges = jumper.edges()
        require(len(edges) == 2 * _PULSES, f"{_PULSES} pulses made {len(edges)} edges")
        require_fine_grain(examiner, [edge.device_us for edge in edges])
        _require_near(examiner, jumper, Kind.FIRED, error_us + _FIRING_ERROR_US)
        _require_near(examiner, jumper, Kind.ENDED, error_us + _ENDING_ERROR_US)


def bounces_are_one_press(examiner: Examiner) -> None:
    """5: edges that follow each other within the quiet time are one press"""
    jumper, description = jumpers_of(examiner)[0], examiner.description
    quiet_us = description.least_debounce_us
    quiet_us = min(description.debounce_us, _USUAL_QUIET_US) if quiet_us is None else quiet_us
    for _ in range(5):  # a busy host may be too slow
        examiner.open_session()
        for command in range(4):
            examiner.send(jumper.pulse(command, _BOUNCE_US))
            examiner.exchange()
        jumper.settle(_BOUNCE_US)
        stamps_us = [event.device_us for event in jumper.reports(Kind.FIRED)]
        bursts = 1 + sum(later - stamp >= quiet_us for stamp, later in pairwise(stamps_us))
        if bursts < len(stamps_us):
            count = len(jumper.edges())
            require(count, f"{jumper.name}: the pulses made no edge")
            require(count <= 2 * bursts, f"{len(stamps_us)} quick pulses made {count} edges")
            return
    raise Unchecked(
        f"no pulses came within {quiet_us} µs of each other; press a real switch many times in "
        "`device monitor`, which must count each press once"
    )


def edges_at_once_all_arrive(examiner: Examiner) -> None:
    """5: inputs that change at the same moment are all reported"""
    jumpers = jumpers_of(examiner)
    if len({jumper.input for jumper in jumpers}) < 2:
        raise Unchecked("wire one output to two inputs, and give --jumper for each")
    width_us = examiner.description.debounce_us + 5000
    by_output = list({jumper.output: jumper for jumper in jumpers}.values())
    examiner.open_session()
    pulses = (jumper.pulse(command, width_us) for command, jumper in enumerate(by_output))
    examiner.wire.write(b"".join(encode(pulse, examiner.boot, examiner.frame) for pulse in pulses))
    for jumper in by_output:
        jumper.settle(width_us)
    for jumper in jumpers:
        require(
            len(jumper.edges()) == 2, f"{jumper.name} reported {len(jumper.edges())} edges of 2"
        )
    stamps_us = [jumper.edges()[0].device_us for jumper in jumpers]
    if len(by_output) == len(jumpers) and max(stamps_us) - min(stamps_us) > _FIRING_ERROR_US:
        raise Unchecked("its outputs do not fire together; wire one output to two inputs")


def stop_ends_a_pulse(examiner: Examiner) -> None:
    """3, 7: STOP ends a pulse at once, and without a session nothing fires"""
    for jumper in jumpers_of(examiner, needs="output"):
        _, width_us = jumper.begin(_LONG_US)
        examiner.send(Stop())
        examiner.session = 0
        examiner.during((examiner.description.debounce_us + 3000) / 1e6)
        is_left_on = jumper.is_active()
        jumper.settle(width_us)
        require(not is_left_on, f"{jumper.name}: {_LEFT_ON} after STOP")
        examiner.send(jumper.pulse(1, _LONG_US))
        examiner.during(0.002)
        has_fired = jumper.is_active()
        if has_fired:
            jumper.settle(width_us)
        require(not has_fired, f"{jumper.name}: a PULSE without a session fired")


def new_session_leaves_nothing_on(examiner: Examiner) -> None:
    """3, 7: a START in the middle of a pulse does not leave the output on"""
    for jumper in jumpers_of(examiner, needs="output"):
        _, width_us = jumper.begin(_LONG_US)
        examiner.open_session()
        jumper.settle(width_us)
        require(not jumper.is_active(), f"{jumper.name}: {_LEFT_ON}")


def pulse_ends_without_the_host(examiner: Examiner) -> None:
    """7: a pulse ends on time though the host has gone and its port is closed"""
    for jumper in jumpers_of(examiner, needs="output"):
        fired_us, width_us = jumper.begin(_LONG_US)
        boot = examiner.boot
        examiner.hang_up(width_us / 1e6 + (0.1 if examiner.options.is_emulated else 1.2))
        if examiner.boot != boot:
            raise Unchecked("it restarts when its port is opened; watch the pin with a meter")
        jumper.settle(width_us)
        examiner.during(0.15)  # for a heartbeat, whose ACK brings what was lost with the port
        ends_us = [edge.device_us for edge in jumper.edges() if not edge.is_active]
        require(ends_us and not jumper.is_active(), f"{jumper.name}: {_LEFT_ON}")
        late_us = ends_us[-1] - fired_us - width_us
        allowed_us = examiner.description.stamp_error_us + _ENDING_ERROR_US + width_us // 50
        require(late_us <= allowed_us, f"{jumper.name}: the output was left on for {late_us} µs")


def _require_near(examiner: Examiner, jumper: Jumper, kind: Kind, allowed_us: int) -> None:
    """One of them may be off, since a controller in a computer's process can be held up."""
    edges = jumper.edges()[0 if kind is Kind.FIRED else 1 :: 2]
    reports = jumper.reports(kind)
    require(len(reports) == len(edges), f"{len(edges)} pulses had {len(reports)} ends")
    pairs = zip(edges, reports, strict=True)
    lags_us = sorted((edge.device_us - report.device_us for edge, report in pairs), key=abs)
    require(
        abs(lags_us[-2]) <= allowed_us,
        f"{jumper.name}: a {'press' if kind is Kind.FIRED else 'release'} is stamped "
        f"{lags_us[-1]:+} µs from its edge, and it declares {examiner.description.stamp_error_us}",
    )


RULES: tuple[Rule, ...] = (
    edges_have_their_polarity,
    levels_show_a_press,
    edges_have_their_times,
    bounces_are_one_press,
    edges_at_once_all_arrive,
    stop_ends_a_pulse,
    new_session_leaves_nothing_on,
    pulse_ends_without_the_host,
)
