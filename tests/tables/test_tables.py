import pytest

from looprig.errors import InputError
from looprig.tables.reader import read_table
from looprig.tables.writer import write_table

SAME = {
    "clean": "time_s,input\n0.5,a\n1250,b\n",
    "Windows": "\ufefftime_s,input\r\n0.5,a\r\n1250,b",
    "old Mac": "time_s,input\r0.5,a\r1250,b\r",
    "German Excel": "sep=;\ntime_s;input\n0,5;a\n1,25E+03;b\n",
    "tabs": "time_s\tinput\n0.5\ta\n1250\tb\n",
    "typed": " Time S , INPUT \n .5 , a\n\n+1250., b \n",
    "titled": "My edges, day 1\n,,\ntime_s,input,,\n0.5,a,,\n,,,\n1250,b,,\n",
    "reordered and quoted": '"input","note","time_s"\n"a","x,\ny","0,5"\nb,,1250\n',
    "two files joined": "time_s,input\n0.5,a\ntime_s,input\n1250,b\n",
}
WRONG = {
    "": "no column time_s, input",
    "time,input\n1,a\n": "line 1: no column time_s",
    "time_s,input,Time_s\n1,a,2\n": "two columns are named time_s",
    "time_s,input\n0,5,a\n": "line 2: more cells than the header has",
    "time_s,input\n1,a\n,b\n": "line 3: time_s is empty",
    "time_s,input\nnan,a\n": "line 2: time_s is 'nan'",
    "time_s,input\n1e999,a\n": "line 2: time_s is '1e999'",
    'time_s,input\n"1,250",a\n': "decimal or thousands",
    "time_s;input\n1.250;a\n": "decimal or thousands",
    "time_s;input\n0,5;a\n1.250;b\n": "use one throughout",
}


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    table = read_table(tmp_path / "t.csv", ["time_s", "input"])
    return table.numbers("time_s"), table.columns["input"]


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == ([0.5, 1250], ["a", "b"])


@pytest.mark.parametrize(("text", "message"), WRONG.items())
def test_wrong_or_ambiguous_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_other_encodings_are_refused_with_the_cure(tmp_path):
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read(tmp_path, SAME["clean"], "utf-16")


def test_written_text_stays_text_in_a_spreadsheet(tmp_path):
    write_table(tmp_path / "t.csv", ["a", "b"], [["=1+1", -2], ["@x,y", None], ["ok", True]])
    assert (tmp_path / "t.csv").read_text("utf-8-sig") == "a,b\n'=1+1,-2\n\"'@x,y\",\nok,1\n"


def test_names_are_alike_however_their_accents_are_composed_and_hold_no_controls(tmp_path):
    (tmp_path / "t.csv").write_text("who,other\nZo\u00eb,a\nZoe\u0308,a\x1b\n")
    table = read_table(tmp_path / "t.csv", ["who", "other"])
    assert table.labels("who") == ["Zo\u00eb"] * 2
    with pytest.raises(InputError, match=r"line 3: .* control character"):
        table.labels("other")


@pytest.mark.parametrize("notes", [('"odd', "", ""), ('"', '"', "")], ids=["unclosed", "ditto"])
def test_lone_quote_does_not_swallow_rows(tmp_path, notes):
    (tmp_path / "t.csv").write_text("a,b,c,note\n" + "".join(f"1,2,3,{it}\n" for it in notes))
    with pytest.raises(InputError, match="line 2: a lone quote"):
        read_table(tmp_path / "t.csv", ["a"])


def test_note_of_two_lines_and_joined_files_are_read(tmp_path):
    (tmp_path / "t.csv").write_text('\ufeffa,b,c,note\n1,2,3,"tired, but\nwilling"\n' * 2)
    assert read_table(tmp_path / "t.csv", ["a"]).numbers("a") == [1, 1]
