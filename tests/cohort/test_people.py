"""Every row belongs to whoever made it. Two people are never merged, and one is never split."""

import shlex
from pathlib import Path

import pytest
from msgspec.structs import replace

import looprig
from looprig.errors import InputError
from looprig.experiment.studies.study import Group, Study
from looprig.record.format.reader import Record
from looprig.record.format.writer import writing
from looprig.tables.labels import likeness
from tests.support.commands import column, rows
from tests.support.experiments import game, phones, task_sets
from tests.support.staged import Staged, played

STUDY = "[study]\ngroups = 2\n[conditions]\na = { agents = 1 }\nb = { agents = 0 }\n"


def people(cli, *words):
    return [it["participant"] for it in cli("analyze", *words, "--json").json["participants"]]


def suggested(refusal, *codes):
    """The options that a refusal gives as the way on."""
    words = shlex.split(refusal[refusal.index("--code") :])
    values = iter(codes)
    return [word.replace("CODE", next(values)) if "CODE" in word else word for word in words]


def group_one(take=1):
    Path("s.toml").write_text(game("[[seats]]\nphone = true\ncount = 4\n" + STUDY, agents=0))
    return Study.read(Path("s.toml")).experiment(Group(1, "a", 5, (2,)), take)


def test_rows_of_a_covert_model_and_of_a_stand_in_carry_no_code(cli):
    Path("d").mkdir()
    session = Staged(Path("d/s.mcap"), group_one()).start().play(trials=3)
    session.move_seat(0, None).play().end()
    cli("export", "d", "--to", "t")
    for table in ("presses", "inputs", "seats", "directions"):
        found = {(it["seat"], it["kind"], it["participant"]) for it in rows(f"t/{table}.csv")}
        assert found >= {("0", "human", "g01s0"), ("1", "human", "g01s1"), ("2", "agent", "")}
        assert {code for _, kind, code in found if kind == "agent"} == {""}
    by_stand_in = [it for it in rows("t/presses.csv") if (it["seat"], it["kind"]) == ("0", "agent")]
    assert {it["attempt"] for it in by_stand_in} == {"2", "3"}
    for path in Path("t").glob("*.csv"):
        header = path.read_text("utf-8-sig").splitlines()[0].split(",")
        assert "seat" not in header or "kind" in header or path.stem == "exclusions"


def test_trials_that_a_stand_in_played_are_not_the_lone_players(cli):
    Path("d").mkdir()
    session = Staged(Path("d/s.mcap"), task_sets("K17")).start().play(until_s=9.9)
    session.move_seat(0, None).play(until_s=15.9).move_seat(0, "keyboard").play().end()
    cli("export", "d", "--to", "t")
    assert column("t/trials.csv", "participant") == ["K17"] * 4 + [""] * 3 + ["K17"] * 5
    assert column("t/trials.csv", "excluded") == [""] * 4 + ["stand_in"] * 3 + [""] * 5
    assert cli("analyze", "d", "--json").json["missed"] == 0


@pytest.mark.parametrize(
    ("seats", "message"),
    [(phones("M42", "B"), "seat 0 has the code 'M42', but in a.mcap it was 'K17'"),
     ("[[seats]]\nphone = true\n" * 2 + phones("K17"), "'K17' has seat 2, but in a.mcap")],
)  # fmt: skip
def test_resuming_with_another_person_is_refused(cli, seats, message):
    text = game(phones("K17", "B") + "[[seats]]\nphone = true\n", agents=5)
    Staged(Path("a.mcap"), text).start().play(trials=2).end()
    with pytest.raises(InputError, match=message):
        Staged(Path("b.mcap"), game(seats, agents=8 - seats.count("[[seats]]")), Path("a.mcap"))


def test_codes_hold_through_a_resumption_that_does_not_repeat_them(cli):
    Path("d").mkdir()
    first = Staged(Path("d/a.mcap"), game(phones("K17", "typo"), agents=6)).start().play(trials=2)
    first.command("code", 1, "B9").end()
    text = game("[[seats]]\nphone = true\n" + phones("typo"), agents=6)
    second = Staged(Path("d/b.mcap"), text, first.path).start().play().end()
    assert looprig.load(second).participants.participant.tolist() == ["K17", "B9"]
    cli("export", "d", "--to", "t")
    assert set(column("t/presses.csv", "participant")) == {"K17", "B9", ""}


def test_stored_resumption_under_another_code_is_refused_until_the_user_decides(cli):
    Path("d").mkdir()
    first = Staged(Path("d/a.mcap"), task_sets("K17")).start().play(trials=5).end()
    second = Record(Staged(Path("b.mcap"), task_sets("K17"), first).start().play().end())
    file = second.header.experiment
    seats = [file.seats[0].model_copy(update={"participant": "M42"})]
    with writing(Path("d/b.mcap")) as writer:
        writer.write(replace(second.header, experiment=file.model_copy(update={"seats": seats})))
        for entry in second:
            writer.write(entry)
    assert "'K17' in seat 0, but d/b.mcap" in cli.refusal("export", "d", "--to", "t")
    cli("export", "d", "--to", "t", "--code", "a=K17")
    assert set(column("t/trials.csv", "participant")) == {"K17"}


def test_one_group_on_two_rigs_is_refused_and_a_second_take_is_not(cli):
    played(Path("d/one.mcap"), group_one())
    played(Path("d/two.mcap"), group_one())
    assert "both given the code 'g01s0' by their study" in cli.refusal("export", "d", "--to", "t")
    Path("d/two.mcap").unlink()
    played(Path("d/two.mcap"), group_one(take=2))
    cli("export", "d", "--to", "t")
    assert len(set(column("t/participants.csv", "participant"))) == 8


def test_group_that_is_simulated_twice_has_other_players_the_second_time(cli):
    group_one()
    cli("study", "plan", "s.toml")
    Path("d").mkdir()
    for seed in (1, 2):
        cli("simulate", "s.toml", "--group", 1, "--seed", seed, "--out", f"d/{seed}.mcap")
    cli("export", "d", "--to", "t")
    assert column("t/participants.csv", "participant")[::4] == ["g01s0", "g01t2s0"]


@pytest.mark.parametrize(
    ("first", "second", "doubt"),
    [
        ({"code": "007"}, {"code": "7"}, "much alike"),
        ({"code": "k17"}, {"code": "K-17"}, "much alike"),
        ({"code": "K17"}, {"code": "M42"}, "both of participant 0"),
        ({"code": "K17"}, {"code": "K17", "participant": 1}, "the numbers 0 and 1"),
    ],
)
def test_unclear_identity_is_refused_and_the_way_on_works(cli, first, second, doubt):
    played(Path("d/mon day.mcap"), task_sets(**first))
    played(Path("d/tue.mcap"), task_sets(day=2, **second))
    refusal = cli.refusal("analyze", "d")
    assert doubt in refusal
    assert len(people(cli, "d", *suggested(refusal, "A", "A"))) == 1
    assert len(people(cli, "d", *suggested(refusal, "A", "B"))) == 2


def test_one_code_in_two_places_at_once_is_refused(cli):
    first = Record(played(Path("d/a.mcap"), game(phones("P1"), agents=7))).header
    played(Path("d/b.mcap"), game(phones("P1"), agents=7), unix_ns=first.started_unix_ns + 10**9)
    assert "ran at the same time" in cli.refusal("export", "d", "--to", "t")


def test_two_people_who_kept_the_default_number_stay_two(cli):
    for code in ("K17", "M42"):
        for day in (1, 2):
            played(Path(f"d/{code}-{day}.mcap"), task_sets(code, day=day))
    assert people(cli, "d") == ["K17", "M42"]


def test_two_days_are_one_person_in_every_export_also_without_a_code(cli):
    for day in (1, 2):
        played(Path(f"d/{day}.mcap"), task_sets(participant=4, day=day))
    cli("export", "d", "--to", "t")
    assert set(column("t/trials.csv", "participant")) == {"participant 4"}
    assert column("t/sessions.csv", "settings.day") == ["1", "2"]
    cli("export", "d", "--to", "b", "--format", "bids")
    assert sorted(map(str, Path("b").glob("sub-*/ses-*"))) == ["b/sub-001/ses-1", "b/sub-001/ses-2"]


def test_person_with_two_rotation_sessions_counts_once(cli):
    text = 'task = "rotation"\nsettings.schedule = [{rotation = [0, 0, 30, 30]}]\n'
    for name, code in (("a", "P1"), ("b", "P1"), ("c", "P2")):
        played(Path(f"d/{name}.mcap"), text + f'seats = [{{mouse = true, participant = "{code}"}}]')
    assert people(cli, "d") == ["P1", "c"]


def table(name, who, trials):
    lines = (f"{who},{n},{0 if n < 20 else 30},{n % 5 - 20 * (n >= 20)}\n" for n in trials)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("participant,trial,rotation,response\n" + "".join(lines))


def test_person_whose_table_goes_on_in_another_file_is_one(cli):
    table("d/first.csv", "007", range(30))
    table("d/second.csv", "007", range(30, 60))
    table("d/second (copy).csv", "007", range(30, 60))
    facts = cli("analyze", "d", "--task", "rotation", "--json").json
    assert [it["participant"] for it in facts["participants"]] == ["007"]
    assert [(it["file"], it["reason"]) for it in facts["cohort"]["exclusions"]] == [
        ("d/second (copy).csv", "copy")
    ]


@pytest.mark.parametrize(
    ("who", "trials", "message"),
    [("7", range(30, 60), "one person or two"), ("007", range(25, 60), "the same trials"),
     ("007", range(40, 60), "do not follow on")],
)  # fmt: skip
def test_unclear_person_in_two_tables_is_refused(cli, who, trials, message):
    table("d/first.csv", "007", range(30))
    table("d/second.csv", who, trials)
    assert message in cli.refusal("analyze", "d", "--task", "rotation")


def test_what_typing_and_spreadsheets_change_is_alike_and_nothing_else():
    for alike in (("007", "7", "7.0", " 7"), ("P01", "p1", "P-01", "p_1", "P1."), ("Zoë", "ZOË")):
        assert len(set(map(likeness, alike))) == 1
    apart = ("1", "10", "-1", "1.1", "11", "1-1", "P10", "P1", "P100", "0")
    assert len(set(map(likeness, apart))) == len(apart)


def test_group_that_ran_on_two_rigs_is_settled_by_one_message(cli):
    for name in ("a=1", "b"):
        played(Path(f"d/{name}.mcap"), group_one())
    options = suggested(cli.refusal("export", "d", "--to", "t"), *"ABCDEFGH")
    cli("export", "d", "--to", "t", *options)
    assert len(set(column("t/participants.csv", "participant"))) == 8


def test_group_is_not_on_both_sides_of_a_test(cli):
    played(Path("d/one.mcap"), group_one())
    played(Path("d/two.mcap"), Study.read(Path("s.toml")).experiment(Group(1, "b", 5, ()), 2))
    assert "group 1 has the condition a in" in cli.refusal("analyze", "d")
    cli("analyze", "d", "--may-differ", "group.condition")


def test_code_of_one_day_is_also_that_of_the_other(cli):
    played(Path("d/mon.mcap"), task_sets(participant=8, day=1))
    played(Path("d/tue.mcap"), task_sets("Zoë", participant=8, day=2))
    cli("export", "d", "--to", "t")
    assert column("t/participants.csv", "participant") == ["Zoë", "Zoë"]
