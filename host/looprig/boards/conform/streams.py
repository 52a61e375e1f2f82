"""The rules of streams and of edges: sections 4 and 5."""

from itertools import pairwise
from statistics import median

from looprig.boards.conform.examiner import Examiner, NotApplicable, Rule, Unchecked, require
from looprig.wire.cadence import Cadence
from looprig.wire.messages import Ack, Events, Heartbeat, Kind, Pulse, Sample, Samples, Start

_NO_OUTPUT = 255
_PRESSING_S = 30
_PAST_A_BYTE = 270
_TRIES = 4  # since a controller in a computer's process can be held up


def _a_record(examiner: Examiner) -> Events | Samples:
    """Gets a record that is not acknowledged: an event of its own or a command's, or a sample."""
    for kind, stick_hz in ((Events, 0), (Samples, min(10, examiner.description.stick_hz))):
        beat = examiner.open_session(stick_hz, acknowledges=False)
        examiner.send(Pulse(0, _NO_OUTPUT, 0, 0))
        examiner.during(0.25)
        for message in examiner.heard[examiner.heard.index(beat) :]:
            if isinstance(message, kind):
                return message
    if examiner.options.ask and examiner.description.inputs:
        examiner.options.ask("Press any button.")
        for message in examiner.listen(_PRESSING_S):
            if isinstance(message, Events):
                return message
    raise Unchecked("it made no record; use --press")


def _repeats(examiner: Examiner, record: Events | Samples, wanted: int) -> list[Events | Samples]:
    """What comes again of the first record, when the host says that it wants `wanted` next."""

    def acknowledge() -> None:
        for _ in range(3):
            examiner.exchange()
            examiner.send(Ack(*((wanted, 0) if isinstance(record, Events) else (0, wanted))))

    messages = examiner.during(0.05, acknowledge)
    return [sent for sent in messages if isinstance(sent, type(record)) and sent.first == 0]


def streams_begin_at_zero(examiner: Examiner) -> None:
    """3, 4: a new session numbers from 0, and a repeated START changes nothing"""
    _a_record(examiner)
    record = _a_record(examiner)
    require((record.first, record.oldest) == (0, 1), f"it began at {record.first}")
    examiner.send(Start(examiner.session, 10))
    examiner.exchange()
    examiner.send(Start(examiner.session, 10))
    beat = examiner.expect(Heartbeat)
    require(beat.events if isinstance(record, Events) else beat.samples, "its streams began anew")


def records_are_kept(examiner: Examiner) -> None:
    """4: a record is sent again, unchanged, until it is acknowledged, and not after"""
    record = _a_record(examiner)
    again = _repeats(examiner, record, wanted=0)
    require(again, "a lost record was not sent again")
    require(again[0].records[:10] == record.records[:10], "it came back changed")
    _repeats(examiner, record, wanted=1)
    require(not _repeats(examiner, record, wanted=0), "an acknowledged record was sent again")


def wild_acks_change_nothing(examiner: Examiner) -> None:
    """4: an ACK of records that were never sent changes nothing"""
    record = _a_record(examiner)
    _repeats(examiner, record, wanted=50_000)
    require(_repeats(examiner, record, wanted=0), "the record was dropped")


def stick_is_sampled(examiner: Examiner) -> None:
    """4: the stick is sampled at the rate asked for, with rising stamps"""
    if not (hz := min(250, examiner.description.stick_hz)):
        raise NotApplicable("it has no stick")
    examiner.open_session(hz)
    examiner.during(1)
    stamps = examiner.sample_stamps_us()
    steps_us = sorted(later - stamp for stamp, later in pairwise(stamps))
    require(steps_us and steps_us[0] > 0, "the stamps do not rise")
    rate = 1e6 / steps_us[len(steps_us) // 2]
    require(abs(rate / hz - 1) < 0.1, f"{rate:.0f} Hz came for {hz}")


def no_sample_is_missed(examiner: Examiner) -> None:
    """4: at its highest rate, and while it answers probes, it takes every sample"""
    if not (hz := examiner.description.stick_hz):
        raise NotApplicable("it has no stick")
    for tries_left in reversed(range(_TRIES)):
        examiner.open_session(min(hz, 0xFFFF))
        examiner.during(1.1 + 10 / hz)
        stamps_us, cadence = examiner.sample_stamps_us(), Cadence(min(hz, 0xFFFF))
        require(stamps_us, "no sample came")
        if not (missed := sum(hole.missed for hole in cadence.take(stamps_us))):
            return
        require(tries_left, f"it missed {missed} of {missed + len(stamps_us)}")


def stick_is_scaled(examiner: Examiner) -> None:
    """4: the stick's counts are scaled to 0 to 65,535"""
    if not (hz := min(250, examiner.description.stick_hz)):
        raise NotApplicable("it has no stick")
    examiner.open_session(hz)
    examiner.during(0.05 + 2 / hz)
    samples = [Sample.unpack(record) for record in examiner.records[Samples]]
    require(samples, "no sample came")
    rest = median(sample.x for sample in samples), median(sample.y for sample in samples)
    rests_at = f"it rests at {rest[0]:.0f} and {rest[1]:.0f}"
    # The middle of an ADC of 8 to 12 bits is in this range.
    require(not all(64 <= counts < 4096 for counts in rest), f"{rests_at}, as raw counts would")
    if not all(16_384 <= counts < 49_152 for counts in rest):
        raise Unchecked(f"{rests_at}; connect the stick, and leave it in the middle")


def numbers_pass_a_byte(examiner: Examiner) -> None:
    """4, 7: the numbers of records and of commands go on past 255"""
    description = examiner.description
    if not description.outputs and description.stick_hz < 100:
        raise Unchecked("press a button 130 times in `device monitor`: it must count each")
    examiner.open_session(min(description.stick_hz, 1000))
    for command in range(_PAST_A_BYTE if description.outputs else 0):
        examiner.send(Pulse(command, _NO_OUTPUT, 0, 0))
        examiner.exchange()
    needed = _PAST_A_BYTE if description.stick_hz >= 100 else 0
    examiner.during(0.1)
    if (lacking := needed - len(examiner.records[Samples])) > 0:
        examiner.during(lacking / min(description.stick_hz, 1000) + 0.1)
    require(
        len(examiner.records[Samples]) >= needed,
        f"its samples end at {len(examiner.records[Samples])}",
    )
    if description.outputs:
        commands = [event.value for event in examiner.events() if event.index == _NO_OUTPUT]
        require(len(commands) == _PAST_A_BYTE, f"{len(commands)} of {_PAST_A_BYTE} outcomes came")
        require(commands == list(range(_PAST_A_BYTE)), "the outcomes name other commands")


def overflow_is_flagged(examiner: Examiner) -> None:
    """4: after a long wait for an ACK, sending resumes at the oldest record, marked as such"""
    if not examiner.description.stick_hz:
        raise Unchecked(
            "it has no stick to fill its ring with; stop `device monitor` by Ctrl-Z, make more "
            "edges than the board holds, and type fg: it must show a gap with their count"
        )
    examiner.open_session(examiner.description.stick_hz)
    examiner.acknowledges = False
    holds = examiner.description.holds
    examiner.during(
        holds[1] / examiner.description.stick_hz + 0.3 if holds and holds[1] < 30_000 else 6
    )
    examiner.exchange()
    for _ in range(2):
        examiner.send(Ack(0, 0))
    examiner.expect(Samples, lambda block: block.oldest, "no block was marked as the oldest")


def buttons_report_edges(examiner: Examiner) -> None:
    """5: each button reports a press and a release in turn, with rising stamps"""
    buttons = [n for n, name in enumerate(examiner.description.inputs) if name.startswith("button")]
    if not buttons:
        raise NotApplicable("it has no buttons")
    jumpered = {input for _, input in examiner.options.jumpers}
    buttons = [index for index in buttons if examiner.description.inputs[index] not in jumpered]
    if not buttons:
        raise NotApplicable("each has a jumper")
    if examiner.options.ask is None:
        raise Unchecked("use --press to try the buttons")

    def edges(index: int) -> list[tuple[int, int]]:
        return [
            (e.device_us, e.value)
            for e in examiner.events()
            if (e.kind, e.index) == (Kind.EDGE, index)
        ]

    examiner.open_session()
    examiner.options.ask("Press and release each button.")
    for _ in examiner.listen(_PRESSING_S):
        if all(len(edges(index)) >= 2 for index in buttons):
            break
    for index in buttons:
        name, seen = examiner.description.inputs[index], edges(index)
        require(len(seen) >= 2, f"{name} reported {len(seen)} edges")
        require(all(a[0] <= b[0] and a[1] != b[1] for a, b in pairwise(seen)), f"{name}: {seen}")
        require(seen[0][1] == 1, f"{name} began with a release; is its polarity swapped?")


RULES: tuple[Rule, ...] = (
    streams_begin_at_zero,
    records_are_kept,
    wild_acks_change_nothing,
    stick_is_sampled,
    no_sample_is_missed,
    stick_is_scaled,
    numbers_pass_a_byte,
    overflow_is_flagged,
    buttons_report_edges,
)
