"""Whatever a disk or a file's name does, a command that writes gives one message, and no litter."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from looprig.experiment.toml import read_toml
from tests.support.experiments import game, phones, task_sets
from tests.support.staged import played

STUDY = "[study]\ngroups = 1\n[conditions]\na = {}\n"
FIT = "fit", "one.mcap", "--model", "rl", "--seeds", 1, "--generations", 2, "--workers", 1
# Each ends with the option that takes what it is to write.
WRITERS = {
    "init": ("init", "neurongame"),
    "simulate": ("simulate", "e.toml", "--out"),
    "run": ("run", "e.toml", "--headless", "--web-port", 0, "--out"),
    "demo": ("demo", "--headless", "--web-port", 0, "--out"),
    "recover": ("recover", "s.mcap", "--out"),
    "redact": ("redact", "s.mcap", "--seat", 0, "--out"),
    "csv": ("export", "s.mcap", "--to"),
    "bids": ("export", "s.mcap", "--format", "bids", "--to"),
    "report": ("analyze", "one.mcap", "--against", "none", "--workers", 1, "--report"),
    "fits": (*FIT, "--out"),
    "regressors": (*FIT, "--regressors"),
    "sweep": ("sweep", "e.toml", "--workers", 1, "--json", "--out"),
    "pilot": ("study", "simulate", "s.toml", "--workers", 1, "--to"),
    "truth": ("device", "emulate", "--link", "board", "--truth"),
}
ENDLESS = ("demo", "truth")


@pytest.fixture
def folder(cli, tmp_path):
    quick = {"batches": 1, "trials_per_batch": 1, "trial_limit_s": 0.3}
    Path("e.toml").write_text(game(**quick))
    Path("s.toml").write_text(game(phones("A") + STUDY, agents=7, **quick))
    played(Path("s.mcap"), game(phones("A", "B"), agents=6))
    played(Path("one.mcap"), task_sets())
    cli("study", "plan", "s.toml")
    Path("out").mkdir()
    return tmp_path


def files_in(folder):
    return sorted(folder.rglob("*"))


def on_a_full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))


def assert_one_message(lab, words, cause, **options):
    before = files_in(lab.folder)
    (message,) = lab.run(*words, status=2, **options).err
    assert cause in message
    assert files_in(lab.folder) == before


@pytest.mark.parametrize("writer", [*WRITERS, "plan"])
def test_full_disk_and_read_only_folder(lab, folder, writer):
    shutil.copy("s.toml", "out")
    words = ("study", "plan", "out/s.toml") if writer == "plan" else (*WRITERS[writer], "out/new")
    if writer != "demo":  # its board's link and list are on that disk too
        assert_one_message(lab, words, "File too large", preexec_fn=on_a_full_disk)
    Path("out").chmod(0o555)
    if os.geteuid() == 0:  # root would be let in, so it gives up that power
        lab.looprig = ["setpriv", "--bounding-set=-dac_override", sys.executable, "-m", "looprig"]
    assert_one_message(lab, words, "Permission denied")


@pytest.mark.parametrize("writer", sorted(WRITERS.keys() - ENDLESS))
@pytest.mark.slow
def test_names_that_cannot_be_written(cli, folder, writer):
    Path("dangling").symlink_to("unmounted/drive")
    Path("loop").symlink_to("loop")
    before = files_in(folder)
    for name in ("x" * 300, "dangling", "dangling/new", "loop/new", "e.toml/new", "e.toml"):
        (message,) = cli.refusal(*WRITERS[writer], name).splitlines()
        assert name.partition("/")[0] in message
        assert files_in(folder) == before


@pytest.mark.parametrize("writer", sorted(WRITERS.keys() - ENDLESS))
def test_odd_names_that_can_be_written(lab, folder, writer):
    name = os.fsdecode(b"out/=Zo\xc3\xab \xff $(x) %s '\n*.mcap")
    lab.run(*WRITERS[writer], name, errors="replace")
    assert [str(path) for path in Path("out").iterdir()] == [name]


def test_session_whose_name_is_not_text_is_analysed_and_exported(lab, folder):
    shutil.copy("one.mcap", os.fsdecode(b"out/caf\xe9.mcap"))
    Path(os.fsdecode(b"out/\xff.txt")).touch()
    lab.run("analyze", "out", "--against", "none", "--json", "--report", "r.html", "--workers", 1)
    lab.run("export", "out", "--to", "t")
    assert lab.table("t/sessions.csv").session.item() == "caf\\udce9"


def test_study_folder_on_a_missing_drive_is_named(cli, folder):
    Path("data").symlink_to("unmounted/data")
    assert "is a drive missing?" in cli.refusal("run", "s.toml", "--group", 1, "--headless")


@pytest.mark.parametrize("writer", ["run", "regressors", "csv"])
def test_closed_pipe_stops_no_command_and_full_output_is_named(lab, folder, writer):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*lab.looprig, *map(str, WRITERS[writer])]
    assert (
        subprocess.run([*command, "a"], stdout=writing, stderr=writing, check=False).returncode == 0
    )
    assert Path("a").exists()
    os.close(writing)
    if writer != "run":
        with Path("/dev/full").open("w") as full:
            done = subprocess.run([*command, "b"], stdout=full, stderr=subprocess.PIPE, check=False)
        assert (done.returncode, done.stderr) == (
            2,
            b"looprig: the output cannot be written: No space left on device\n",
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "x = " + "[" * 2000 + "]" * 2000,
            "line 2: tables and lists may be nested at most 32 deep",
        ),
        ("x = " + "{a = " * 2000, "at most 32 deep"),
        ("x = " + ("{" + "a." * 20 + "a = ") * 20 + "1" + "}" * 20, "at most 32 deep"),
        ("a." * 40_000 + "b = 1", "line 2: a key may have at most 32 parts"),
        ("[" + "'a' . " * 40_000 + "b]", "at most 32 parts"),
        ("seed = " + "9" * 5000, "at most 200 characters"),
        ("seed = 0x" + "f" * 5000, "at most 200 characters"),
        ('rig = "a\\u0000"', "remove it"),
        ("#" * 5_000_001, "over the limit of 5 MB"),
    ],
    ids=range(9),
)
def test_toml_beyond_a_limit_is_refused(cli, text, message):
    Path("e.toml").write_text(f'task = "neurongame"\n{text}\n')
    assert message in cli.refusal("check", "e.toml")


def test_limits_do_not_count_text_and_comments(tmp_path):
    wild = "[{a." * 100 + "9" * 300
    quoted = [f'"{wild}\\""', f"'{wild}'", f'"""\n"{wild}""""', f"'''{wild}\n''''"]
    (tmp_path / "e.toml").write_text(f"# {wild}\nx = [{', '.join(quoted)}]\ny = [{'0.5, ' * 99}]")
    assert [wild in it for it in read_toml(tmp_path / "e.toml")["x"]] == [True] * 4
