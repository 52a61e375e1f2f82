"""Whoever has not agreed is in no analysis, report or export, and cannot be worked out from one."""

from pathlib import Path

import pytest

import looprig
from looprig.engine.inputs import Edge, Gap, Pause, Play
from looprig.session.facts import Answer, Presence
from tests.support.commands import column, rows
from tests.support.experiments import game, phones, task_sets
from tests.support.records import chunk_ends, raw_bytes
from tests.support.staged import Staged

CLOSING = '[closing]\nconsent = "May we?"'
SHAM = '[[seats]]\nagent = "bayes"\nsham = { phone = true }\nparticipant = "Zebra"\n'


def group(path, seats, *answers):
    """Seat 1 presses, drops out, is handed to the stand-in, and is noted."""
    Path(path).parent.mkdir(exist_ok=True)
    session = Staged(Path(path), game(seats, agents=6, more=CLOSING)).start().play(1)
    session.apply(Edge(1, "press", 1, "phone:1", session.now_ns)).command(
        "note", text="zebra slept"
    )
    session.write(Presence(session.now_ns, "phone:1", False))
    session.apply(Pause("waiting for phone:1")).play(2).command("hand_over", 1).apply(Play()).play()
    session.apply(Gap("phone:1", "all", session.at(1), session.at(1.1), None, "disconnected"))
    session.write(Answer(session.now_ns, 1, "Fun?", "hated it"))
    return session.consent(*answers).end()


def assert_no_trace(path):
    held = raw_bytes(Path(path)).lower()
    assert [it for it in (b"zebra", b"phone:1", b':"hand_over"', b"hated") if it in held] == []


@pytest.mark.parametrize(("answer", "reason"), [("no", "refused"), (None, "unanswered")])
@pytest.mark.slow
def test_player_who_has_not_agreed_is_left_out_with_the_cursor_that_they_moved(cli, answer, reason):
    group("d/bad.mcap", phones("Ann", "Zebra"), "yes", answer)
    keys = phones("Bo") + '[[seats]]\nkey = "A"\nparticipant = "Cy"\n'
    Staged(Path("d/good.mcap"), game(keys, 6, more=CLOSING)).start().play().consent(
        "yes", "yes"
    ).end()
    for options in (("--to", "t"), ("--to", "s", "--share"), ("--to", "b", "--format", "bids")):
        assert "bad.mcap: left out: seat 1 has not" in cli("export", "d", *options).err
        assert_no_trace(options[1])
    assert column("t/participants.csv", "participant") == ["Ann", "Bo", "Cy"]
    presses = [it for it in rows("t/presses.csv") if it["session"] == "bad"]
    assert {it["seat"] for it in presses} == set("0234567")
    assert {it["x"] for it in presses} == {""}
    exclusions = [(it["level"], it["seat"], it["reason"]) for it in rows("t/exclusions.csv")]
    assert exclusions == [("person", "1", reason), *[("trial", "", "consent")] * 4]
    assert cli("analyze", "d", "--json", "--report", "r.html").json["session"] == "good"
    assert "zebra" not in Path("r.html").read_text().split("base64")[-1].partition('"')[2].lower()


def test_group_still_counts_if_the_one_who_refused_had_a_sham_seat(cli):
    group("s.mcap", phones("Ann") + SHAM, "yes", "no")
    facts = cli("analyze", "s.mcap", "--json").json
    assert (facts["trials"], facts["quality"][0]["frames"]) == (4, None)
    cli("export", "s.mcap", "--to", "t")
    assert_no_trace("t")
    assert {it["kind"] for it in rows("t/inputs.csv") if it["seat"] == "1"} == {"agent"}


def test_only_those_who_did_not_answer_can_be_taken_in_and_never_for_sharing(cli):
    for name, answer in (("a", "yes"), ("b", None), ("c", "no")):
        Path("d").mkdir(exist_ok=True)
        session = Staged(Path(f"d/{name}.mcap"), task_sets(name, CLOSING, participant=ord(name)))
        session.start().play().consent(answer).end()
    assert "--keep unanswered" in cli.refusal("export", "d/b.mcap", "--to", "t")
    cli("export", "d", "--to", "t", "--keep", "unanswered")
    assert column("t/participants.csv", "participant") == ["a", "b"]
    assert "agreed on record" in cli.refusal(
        "export", "d", "--to", "s", "--share", "--keep", "unanswered"
    )
    assert "nothing that can be kept" in cli.refusal("analyze", "d", "--keep", "refused")


def test_redacted_copy_has_neither_their_dropouts_nor_a_way_to_count_their_presses(cli):
    whole = looprig.load(group("s.mcap", phones("Ann", "Zebra"), "yes", "yes"))
    assert (
        "presses.x, presses.y"
        in cli("redact", "s.mcap", "--participant", "Zebra", "--out", "r.mcap").out
    )
    assert_no_trace("r.mcap")
    copy = looprig.load("r.mcap")
    assert (copy.absences.empty, copy.gaps.empty, copy.header.experiment.seed) == (True, True, None)
    assert copy.presses.time_s.tolist() == whole.presses.query("seat != 1").time_s.tolist()
    assert copy.presses[["x", "y"]].isna().all(axis=None)
    assert copy.directions[["angle_rad", "slot"]].isna().all(axis=None)
    assert b"cursor" not in raw_bytes(Path("r.mcap")).split(b'"kind":"ending"')[1].split(b"\n")[0]
    assert copy.trials.end_s.tolist() == pytest.approx(whole.trials.end_s.tolist())


def test_redaction_of_one_copy_holds_for_the_original_beside_it(cli):
    group("d/s.mcap", phones("Ann", "Zebra"), "yes", "yes")
    cli("redact", "d/s.mcap", "--seat", 1, "--out", "d/redacted.mcap")
    cli("export", "d", "--to", "t")
    assert_no_trace("t")


@pytest.mark.slow
def test_refusal_holds_for_the_persons_other_sessions(cli):
    Path("d").mkdir()
    for name, code, answer in (("a", "Zebra", "yes"), ("b", "zebra", "no"), ("c", "Ann", "yes")):
        session = Staged(Path(f"d/{name}.mcap"), game(phones(code), 3, more=CLOSING))
        session.start().play().consent(answer).end()
    cli("export", "d", "--to", "t", "--share")
    assert column("t/participants.csv", "participant") == ["Ann"]
    cli("export", "d", "--to", "u", "--code", "a=Other")
    assert column("u/participants.csv", "participant") == ["Other", "Ann"]


def test_yes_does_not_stand_if_its_withdrawal_may_be_lost(cli):
    session = Staged(Path("s.mcap"), game(phones("Zebra"), 3, more=CLOSING)).start().play()
    session.consent("yes").flush()
    end = session.consent("no").flush()
    data = bytearray(session.end().read_bytes())
    data[max(it for it in chunk_ends(data) if it <= end) - 5] ^= 255
    Path("s.mcap").write_bytes(data)
    assert looprig.load("s.mcap").tables["participants"].consent.tolist() == ["yes"]
    assert "nobody who has answered" in cli.refusal("export", "s.mcap", "--to", "t", "--share")


def test_code_and_answer_of_a_sham_seat_are_the_persons(cli):
    Path("d").mkdir()
    session = Staged(Path("d/s.mcap"), game(SHAM, 3)).start().play()
    session.command("code", 0, "Zed").command("answer", 0, "yes").end()
    cli("export", "d", "--to", "t")
    assert column("t/commands.csv", "participant") == ["Zed", "Zed"]


def test_redact_suggests_no_neighbour(cli):
    group("s.mcap", phones("g04s7", "g04s1"), "yes", "yes")
    refusal = cli.refusal("redact", "s.mcap", "--participant", "g04s3", "--out", "r.mcap")
    assert "use --seat: seat 0 has 'g04s7', seat 1 has 'g04s1'" in refusal
