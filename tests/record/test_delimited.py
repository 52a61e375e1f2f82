"""Frames that are written by column read back as those that are written cell by cell."""

import csv
import io

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from looprig.record.export.delimited import append_csv, write_tsv
from looprig.record.tables.frames import column_of
from looprig.tables.writer import csv_bytes, rows_of

TEXTS = st.text(st.sampled_from('a,"\n\r\t[]=-\0éÿ'), max_size=4)
KINDS = [st.floats(), st.integers(-(2**63), 2**63 - 1), st.booleans(), TEXTS]
KINDS += [*(kind | st.none() for kind in KINDS), st.one_of(*KINDS, st.lists(TEXTS, max_size=2))]


def cells(data):
    """Numbers may be spelt otherwise, as 1e-5 for 1e-05."""

    def value(cell):
        is_float = cell.strip("0123456789+-") in (".", "e") or ("." in cell and "e" in cell[-5:])
        return float(cell) if is_float and "[" not in cell else cell

    text = io.StringIO(data.decode("utf-8-sig"), newline="")
    return [[value(cell) for cell in row] for row in csv.reader(text)]


@given(st.data())
def test_csv_has_each_value_exactly(tmp_path_factory, data):
    kinds = data.draw(st.lists(st.sampled_from(KINDS), min_size=2, max_size=4))
    columns = (data.draw(st.lists(kind, min_size=5, max_size=5)) for kind in kinds)
    frame = pd.DataFrame({f"c{n}": column_of(values, "any") for n, values in enumerate(columns)})
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    append_csv(path, frame[:2])
    append_csv(path, frame[2:])
    assert cells(path.read_bytes()) == cells(csv_bytes(list(frame), rows_of(frame)))


def test_tsv_keeps_commas_and_marks_what_is_missing(tmp_path):
    frame = pd.DataFrame({"a": ["x,y", None, "p\tq"], "b": [1.5, float("nan"), float("-inf")]})
    write_tsv(tmp_path / "t.tsv", frame)
    assert (tmp_path / "t.tsv").read_text("utf-8") == "a\tb\nx,y\t1.5\nn/a\tn/a\np␉q\t-inf\n"
