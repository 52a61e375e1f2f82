"""The rules that no host can try in a minute. Each says how a person can."""

from itertools import pairwise

from looprig.boards.conform.examiner import Examiner, NotApplicable, Rule, Unchecked, require
from looprig.wire.messages import Echo


def boot_identity_is_new(examiner: Examiner) -> None:
    """1: the boot identity is drawn anew each time the device starts"""
    boots = {boot for headers in examiner.headers for boot, _ in headers}
    if len(boots) == 1:
        raise Unchecked(
            f"it is {examiner.boot:#010x} now; replug the board, and see here that it changes"
        )


def clock_never_wraps(examiner: Examiner) -> None:
    """2: the clock does not wrap, at 2³² µs or before"""
    if len({boot for headers in examiner.headers for boot, _ in headers}) == 1:
        stamps_us = [echo.replied_us for echo in examiner.heard if isinstance(echo, Echo)]
        for stamp_us, later_us in pairwise(stamps_us):
            require(later_us >= stamp_us, f"it went back from {stamp_us} µs to {later_us}")
    if (now_us := examiner.exchange().replied_us) < 2**32:
        raise Unchecked(
            f"it shows {now_us / 60e6:.0f} minutes; keep `device monitor` running for 72, in which "
            "it must show no gap"
        )


def numbers_wrap_late(examiner: Examiner) -> None:
    """4: the numbers of records wrap at 2²⁸, and not before"""
    raise Unchecked(
        "let `device monitor` take more than 65,536 records, as a stick gives in 70 s; beyond "
        "that, read its code"
    )


def stick_points_the_right_way(examiner: Examiner) -> None:
    """4: x grows to the right, and y upwards"""
    if not examiner.description.stick_hz:
        raise NotApplicable("it has no stick")
    raise Unchecked("move the stick in `device monitor`")


def flood_costs_only_its_input(examiner: Examiner) -> None:
    """5: an input that floods costs the others nothing"""
    if len(examiner.description.inputs) < 2:
        raise NotApplicable("it has no two inputs")
    raise Unchecked("feed one input 20 kHz, and press the others in `device monitor`")


def outputs_are_safe_in_a_hang(examiner: Examiner) -> None:
    """7: a pulse ends though the device's program hangs or restarts"""
    if not examiner.description.outputs:
        raise NotApplicable("it has no outputs")
    raise Unchecked(
        "make its loop hang in mid-pulse, then reset it, and watch the pin with a meter"
    )


RULES: tuple[Rule, ...] = (
    boot_identity_is_new,
    clock_never_wraps,
    numbers_wrap_late,
    stick_points_the_right_way,
    flood_costs_only_its_input,
    outputs_are_safe_in_a_hang,
)
