"""Checks any controller against protocol/PROTOCOL.md, rule by rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from looprig.boards.conform import clock, framing, outputs, pins, rig, streams, unseen
from looprig.boards.conform.examiner import (
    Broken,
    Examiner,
    NotApplicable,
    Options,
    Rule,
    Unchecked,
    Wire,
)
from looprig.wire.codec import ProtocolError
from looprig.wire.messages import Stop

RULES = (
    *framing.RULES,
    *clock.RULES,
    *streams.RULES,
    *outputs.RULES,
    *pins.RULES,
    *rig.RULES,
    *unseen.RULES,
    framing.all_frames_were_sound,
)


@dataclass(frozen=True)
class Verdict:
    """A rule that was skipped, though it holds for this device, is `unchecked`.

    Its `detail` then says how it can be checked.
    """

    rule: str
    result: Literal["pass", "fail", "skip"]
    detail: str = ""
    unchecked: bool = False


def conform(wire: Wire, options: Options, rules: Sequence[Rule] = RULES) -> Iterator[Verdict]:
    """Each rule is a function, and its docstring is the rule. The first must be the handshake."""
    examiner = Examiner(wire, options)
    try:
        for rule in rules:
            text = rule.__doc__ or rule.__name__
            try:
                if rule is not rules[0] and not examiner.has_greeted:
                    raise NotApplicable("there was no handshake")
                rule(examiner)
            except (Broken, ProtocolError) as fault:
                yield Verdict(text, "fail", str(fault))
            except NotApplicable as reason:
                yield Verdict(text, "skip", str(reason), isinstance(reason, Unchecked))
            else:
                yield Verdict(text, "pass")
    finally:
        examiner.send(Stop())
