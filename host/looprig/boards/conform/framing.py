"""The rules of frames and the handshake: sections 1 and 3."""

from itertools import pairwise

from looprig.boards.conform.examiner import Examiner, Rule, require
from looprig.core.frames import seal
from looprig.wire.codec import encode
from looprig.wire.description import Description
from looprig.wire.messages import (
    VERSION,
    Echo,
    Header,
    Heartbeat,
    Hello,
    Identity,
    Probe,
    Start,
    Stop,
)

_BAIT = 0xBA17  # the number of a probe that must go unanswered


def hello_is_answered(examiner: Examiner) -> None:
    """1, 3: HELLO is answered with a boot identity and a valid description"""
    identity = examiner.greet()
    examiner.has_greeted = False
    examiner.description = Description.parse(identity.description)
    require(examiner.boot, "the boot identity is 0")
    examiner.send(Stop())
    examiner.exchange()
    examiner.has_greeted = True
    # An option that names what the board does not have is refused before any rule takes time.
    if examiner.options.fire is not None:
        examiner.index_of("--fire", "output", examiner.options.fire)
    for output, input in examiner.options.jumpers:
        examiner.index_of("--jumper", "output", output)
        examiner.index_of("--jumper", "input", input)


def any_hello_is_answered(examiner: Examiner) -> None:
    """1: HELLO of any version is answered, and no other frame of an unknown version"""
    examiner.wire.write(seal(Header(VERSION + 1, Hello.TYPE, 0, 0).pack()))
    examiner.expect(Identity)
    _require_ignored(
        examiner,
        seal(Header(VERSION + 1, Probe.TYPE, examiner.boot, 0).pack() + Probe(_BAIT).pack()),
    )


def escapes_are_undone(examiner: Examiner) -> None:
    """1: every byte value passes in both directions"""
    for byte in range(0, 256, 2):
        examiner.exchange(byte << 8 | byte + 1)


def bad_frames_are_dropped(examiner: Examiner) -> None:
    """1: a frame with a wrong CRC is dropped"""
    body = Header(VERSION, Probe.TYPE, examiner.boot, examiner.frame).pack()
    good, other = (seal(body + Probe(number).pack()) for number in (_BAIT, _BAIT + 0x100))
    at = next(
        at for at, (ours, theirs) in enumerate(zip(good, other, strict=False)) if ours != theirs
    )
    _require_ignored(examiner, good[: at + 1] + other[at + 1 :])


def rubbish_costs_only_itself(examiner: Examiner) -> None:
    """1: a banner, a torn frame or an endless one costs no later frame"""
    for rubbish in (
        b"MicroPython v1\n>>> ",
        encode(Probe(_BAIT), examiner.boot)[:9],
        b"x" * 300,
        b"~}",
    ):
        examiner.wire.write(rubbish)
        examiner.exchange()


def later_additions_are_tolerated(examiner: Examiner) -> None:
    """1: unknown types and short frames are ignored, and extra bytes are harmless"""
    probe = Header(VERSION, Probe.TYPE, examiner.boot, examiner.frame).pack()
    unknown = Header(VERSION, 0x1F, examiner.boot, examiner.frame).pack() + Probe(_BAIT).pack()
    _require_ignored(examiner, seal(unknown) + seal(probe + Probe(_BAIT).pack()[:1]))
    examiner.wire.write(seal(probe + Probe(7).pack() + b"more"))
    examiner.expect(Echo, lambda echo: echo.probe == 7, "a probe with extra bytes got no ECHO")


def other_boots_are_not_obeyed(examiner: Examiner) -> None:
    """1: a frame for another boot is not obeyed, and is answered with a HEARTBEAT"""
    examiner.send(Start(99, 0), boot=examiner.boot ^ 0x100)
    require(examiner.expect(Heartbeat).session != 99, "it opened a session for another boot")


def start_opens_a_session(examiner: Examiner) -> None:
    """3: START opens a session, which HELLO reports and leaves open"""
    examiner.open_session()
    for _ in range(2):
        examiner.send(Hello())
        require(
            examiner.expect(Identity).session == examiner.session, "IDENTITY names another session"
        )


def heartbeats_keep_coming(examiner: Examiner) -> None:
    """3: heartbeats come at least every 100 ms, with a count of bounces for each input"""
    examiner.open_session()
    beats = [beat for beat in examiner.during(1) if isinstance(beat, Heartbeat)]
    gaps_us = sorted(later.device_us - beat.device_us for beat, later in pairwise(beats))
    require(len(gaps_us) > 4 and gaps_us[len(gaps_us) // 2] <= 100_000, f"{len(beats)} in a second")
    require(
        len(beats[0].bounces) == 2 * len(examiner.description.inputs), "bounces has the wrong size"
    )


def only_stop_closes_a_session(examiner: Examiner) -> None:
    """3: a session outlasts silence, and STOP closes it"""
    opened = examiner.open_session()
    examiner.acknowledges = False
    for message in examiner.listen(1.5):
        if isinstance(message, Heartbeat) and message.device_us > opened.device_us + 1_400_000:
            break
    examiner.acknowledges = True
    examiner.exchange()
    examiner.expect(
        Heartbeat, lambda beat: beat.session == examiner.session, "silence closed the session"
    )
    examiner.send(Stop())
    examiner.session = 0
    examiner.exchange()
    require(all(isinstance(sent, Echo) for sent in examiner.during(0.3)), "it sends on after STOP")


def closed_port_closes_no_session(examiner: Examiner) -> None:
    """1, 3: after its port was closed, it has the same session or else a new boot identity"""
    examiner.open_session()
    boot, before_us = examiner.boot, examiner.exchange().replied_us
    identity = examiner.hang_up(0.1)
    if examiner.boot == boot:
        has_restarted = examiner.exchange().replied_us < before_us
        require(not has_restarted, "it restarted, and kept its boot identity")
        require(identity.session == examiner.session, "that closed the session")


def all_frames_were_sound(examiner: Examiner) -> None:
    """1: all its frames were intact, escaped, counted, and of one boot"""
    require(not examiner.bad_frames, "some failed their CRC")
    require(not examiner.control_bytes, "the bytes 0x01 to 0x05 were sent without an escape")
    for headers in examiner.headers:
        require(len({boot for boot, _ in headers}) <= 1, "the boot identity changed")
        steps = {(later - frame) & 0xFFFF for (_, frame), (_, later) in pairwise(headers)}
        require(steps <= {1}, "the frame count does not go up by one")


def _require_ignored(examiner: Examiner, data: bytes) -> None:
    examiner.exchange()
    start = len(examiner.heard)
    examiner.wire.write(data)
    list(examiner.listen(0.05))
    examiner.exchange()
    require(sum(isinstance(sent, Echo) for sent in examiner.heard[start:]) == 1, "it was answered")


RULES: tuple[Rule, ...] = (
    hello_is_answered,
    any_hello_is_answered,
    escapes_are_undone,
    bad_frames_are_dropped,
    rubbish_costs_only_itself,
    later_additions_are_tolerated,
    other_boots_are_not_obeyed,
    start_opens_a_session,
    heartbeats_keep_coming,
    only_stop_closes_a_session,
    closed_port_closes_no_session,
)
