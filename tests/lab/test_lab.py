"""Several rigs from one page, on one computer and on two."""

import json
import os
import signal
from contextlib import closing, suppress
from datetime import date
from types import SimpleNamespace

import aiohttp
import numpy as np
import paho.mqtt.publish
import psutil
import pytest

from looprig.cohort.loading import load_member
from looprig.cohort.members import Member
from looprig.lab.mailbox import Mailbox
from looprig.record.outline import Outline
from looprig.subjects.ledger import BY_HAND, Ledger
from looprig.subjects.subject import coded
from looprig.system.network import free_port
from tests.lab.rigs import ask, cards, open_lab
from tests.support.pages import command, open_page, photograph, picture, talk
from tests.support.processes import eventually

RIGS, SECONDS = map(int, os.environ.get("LAB_SIZE", "3x3").split("x"))
"""docs/lab.md has the figures of 12x600."""


@pytest.fixture(autouse=True)
def no_rig_outlives_its_test(own_virtual_boards_and_ledger):
    yield
    for mailbox in map(Mailbox, (f"box{n}" for n in range(RIGS))):
        if mailbox.is_running():
            with suppress(psutil.Error):
                psutil.Process(mailbox.read().process).kill()


def whole_session(lab, number):
    paths = lab.folder.glob(f"records/*-box{number}.mcap")
    parts = sorted(map(Outline.read, paths), key=lambda it: it.header.started_ns)
    return load_member(Member(parts), every_sample=True)


@pytest.mark.timeout(180 + 2 * SECONDS)
def test_rigs_run_from_one_page_and_one_is_killed_and_resumed_there(lab, browser):
    process = open_lab(lab, range(RIGS), seconds=SECONDS + 200)
    page = open_page(browser, process.address, viewport={"width": 1400, "height": 1000})
    page.click("#start-all")
    cards(process, lambda now: all(it["trials"] > 1 for it in now.values()))
    assert "is running already" in ask(process, "start", "box0", "m0")
    before = cards(process)["box1"]
    console = SimpleNamespace(console_url=before["console_url"])
    assert not command(console, "code", seat=0, text="m99")
    picture(console, lambda it: it["seats"][0]["is_code_saved"])
    cards(process, lambda now: now["box1"]["subject"] == "m99")
    os.kill(Mailbox("box1").read().process, signal.SIGKILL)
    page.get_by_text("See to box1").wait_for()
    assert "m0 is in box0" in ask(process, "start", "box1", "M00")
    assert "unfinished session is of m99" in ask(process, "resume", "box1", "m1")
    photograph(page, "lab-failed")
    page.get_by_label("box1", exact=True).get_by_role("button", name="Resume").click()
    resumed = cards(process, lambda now: now["box1"]["state"] == "running")["box1"]
    assert (resumed["subject"], resumed["record"][:4]) == ("m99", "m99-")
    assert resumed["trials"] >= before["trials"]
    cards(process, lambda now: now["box1"]["trials"] > resumed["trials"])
    costs = []
    while min(it["played_s"] for it in cards(process).values()) < SECONDS:
        costs += ((it["memory_mb"], it["processor_percent"]) for it in cards(process).values())
        page.wait_for_timeout(1000)
    print("A rig's MB and percent of a core:", np.mean(costs or [(0, 0)], axis=0))
    photograph(page, "lab")
    page.click("#stop-all")
    cards(process, lambda now: {it["state"] for it in now.values()} == {"ended"})
    liquid = {
        it["code"]: it["days"][-1]["total_ml"]
        for it in json.loads("".join(lab.run("subjects", "--json").out))
    }
    with closing(Ledger()) as ledger:
        ledger.add_entry(coded("m0"), date.today(), BY_HAND, 9.5 - liquid["m0"])
    ended = cards(process, lambda now: now["box0"]["liquid"] == "9.50 of 9 ml")["box0"]
    assert "too much" in ended["troubles"][0]
    assert process.interrupt() == 0

    for number in range(RIGS):
        session, truth = whole_session(lab, number), lab.table(f"truth{number}.csv")
        opened = truth.query("input.str.startswith('valve') and value == 1")
        assert session.gaps.cause.tolist() == ["crash"] * (number == 1)
        assert liquid["m99" if number == 1 else f"m{number}"] == pytest.approx(
            0.005 * len(opened), abs=0.0051 if number == 1 else 1e-9
        )
        if number != 1:
            times_s = (
                truth[truth.input.isin(session.signals.input)].time_ns - session.header.started_ns
            ) / 1e9
            times_s = times_s[times_s <= session.trials.end_s.max()]
            assert session.signals.time_s[: len(times_s)].tolist() == pytest.approx(
                times_s.tolist(), abs=0.02
            )


def test_rigs_outlive_their_lab_and_one_that_cannot_start_says_why(lab):
    first = open_lab(lab, [0, 1])
    assert not ask(first, "start", "box0", "m0")
    cards(first, lambda now: now["box0"]["trials"])
    first.send_signal(signal.SIGKILL)

    second = open_lab(lab, [0, 1])
    trials = cards(second)["box0"]["trials"]
    lab.write("two_choice.toml", 'task = "nothing"\nseats = []')
    assert not ask(second, "start", "box1", "../<m1>")
    now = cards(
        second, lambda now: now["box1"]["state"] == "failed" and now["box0"]["trials"] > trials
    )
    assert "two_choice.toml: seats" in now["box1"]["headline"]
    assert len(list(lab.folder.glob("records/*.log"))) == 2
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        talk(second.address, token="wrong")
    assert second.interrupt() == 0
    assert whole_session(lab, 0).is_finished


def test_another_computers_rig_is_on_the_page_and_takes_only_signed_commands(lab):
    lab.mosquitto(port := free_port("127.0.0.1"))
    heard, broker = lab.subscribe(port, "looprig-lab/#"), f'broker = "mqtt://127.0.0.1:{port}"'
    token = {"LOOPRIG_LAB_TOKEN": "sixteen-or-more-signs"}
    far = open_lab(lab, [0], "far", broker, **token)
    near = open_lab(lab, [], "near", broker, **token)
    stranger = open_lab(lab, [], "stranger", broker, LOOPRIG_LAB_TOKEN="another-token-of-length")
    for process in (near, stranger):
        cards(process, lambda now: "box0" in now)
    assert "far has another" in ask(stranger, "start", "box0", "m0", "far")
    assert not ask(near, "start", "box0", "m0", "far")
    assert "console#" in cards(far, lambda now: now["box0"]["trials"])["box0"]["console_url"]
    assert not ask(near, "stop", "box0", computer="far")
    cards(near, lambda now: now["box0"]["state"] == "ended")

    overheard = [it for topic, it in heard if topic.endswith("command")][1]
    paho.mqtt.publish.single(
        "looprig-lab/far/command", json.dumps(overheard), port=port, hostname="127.0.0.1"
    )
    eventually(lambda: any("twice" in it.get("refusal", "") for _, it in heard))
    assert not any(secret in json.dumps(heard) for secret in ("sixteen", "console#"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "rigs: is missing"),
        ('[rigs.a]\nexperimnt = "e.toml"', "did you mean 'experiment'"),
        ('[rigs."a/b"]\nexperiment = "e.toml"', "only letters"),
        (
            "".join(f'rigs.{it} = {{ experiment = "e", boards.x = "p" }}\n' for it in "ab"),
            "p is a's already",
        ),
        ('broker = "http://x"', "broker: write mqtt://"),
    ],
)
def test_wrong_lab_file_is_refused(cli, tmp_path, text, message):
    (tmp_path / "lab.toml").write_text(text)
    assert message in cli.refusal("lab", "lab.toml", "--headless", "--web-port", 0)
