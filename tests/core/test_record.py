"""The C that splits chunks into messages, and takes numbers out of them."""

import struct
from array import array

from hypothesis import given
from hypothesis import strategies as st

from looprig.core.record import FLOAT_HOLE, WHOLE_HOLE, are_records, stretches


def message(sequence, text):
    return struct.pack("<BQHIQQ", 5, 22 + len(text), 0, sequence, 0, 0) + text


def stretch_of(*texts):
    (stretch,) = stretches(b"".join(message(7 + n, text) for n, text in enumerate(texts)), 0)
    return stretch


def test_stretches_end_at_a_jump_and_pass_over_repeats_and_other_records():
    other = struct.pack("<BQ", 3, 2) + b"xy"
    numbered = (0, b"a"), (0, b"again"), (1, b""), (5, b"c"), (2, b"old"), (6, b"d")
    found = stretches(other.join(message(*pair) for pair in numbered), 0)
    assert [(it.first, [it.message(n) for n in range(len(it))]) for it in found] == [
        (0, [b"a", b""]),
        (5, [b"c", b"d"]),
    ]


def test_records_must_fill_their_chunk():
    whole = message(0, b"abc")
    assert [size for size in range(1, 40) if are_records((whole + bytes(5))[:size])] == [len(whole)]
    assert not are_records(struct.pack("<BQ", 5, 3) + b"abc")
    assert not are_records(struct.pack("<BQ", 5, 2**64 - 9))


def test_only_messages_of_the_pattern_are_gathered():
    fitting = b"[-12,0.5]", b"[999999999999999999,-1e-7]"
    others = (
        b"[1,2]",
        b"[1.5,2.5]",
        b"[1000000000000000000,0.5]",
        b"[,0.5]",
        b"[1,0.5] ",
        b"[1",
        b"",
    )
    candidates = array("I", range(9))
    harvest = stretch_of(fitting[0], *others, fitting[1]).gather(
        b"[%s,%s]" % (WHOLE_HOLE, FLOAT_HOLE), candidates
    )
    assert (list(harvest.sequences), list(harvest.wholes)) == ([7, 15], [-12, 10**18 - 1])
    assert (harvest.floats_json, list(candidates)) == (b"[0.5,-1e-7]", list(range(1, 8)))


PIECES = st.lists(st.sampled_from([b"1", b"-", b".", b",", b"e"]), max_size=6).map(b"".join)
PATTERNS = st.lists(st.sampled_from([WHOLE_HOLE, FLOAT_HOLE, b","]), min_size=1, max_size=5)


@given(st.lists(PIECES, min_size=1), PATTERNS.map(b"".join))
def test_each_message_is_either_gathered_or_left(texts, pattern):
    candidates = array("I", range(len(texts)))
    harvest = stretch_of(*texts).gather(pattern, candidates)
    assert sorted([*candidates, *(n - 7 for n in harvest.sequences)]) == list(range(len(texts)))
    assert len(harvest.wholes) == len(harvest.sequences) * pattern.count(WHOLE_HOLE)
