"""Who gets in, and how much they may send. Every server here is the test's own, on loopback."""

import json
import os
import subprocess

import aiohttp
import paho.mqtt.publish as publish
import pytest

import looprig
from looprig.system.network import free_port
from tests.support import parts
from tests.support.experiments import KEY_SEAT, game
from tests.support.pages import picture, talk
from tests.support.processes import eventually, is_listening

LONG = {"batches": 100, "step_px": 0.01, "countdown_s": 0}
REMOTE = "[[seats]]\nremote = true\n"
INPUT = "looprig/test/seat/0/input"


def send(port, *messages, topic=INPUT, retain=False):
    texts = [it if isinstance(it, str) else json.dumps(it) for it in messages]
    publish.multiple([(topic, text, 1, retain) for text in texts], "127.0.0.1", port)


def newest(states):
    return eventually(
        lambda: states and states[-1][1].get("phase") == "trial" and states[-1][1]["seq"]
    )


def test_open_session_lets_nobody_in_without_their_token(lab):
    seats = REMOTE + KEY_SEAT + "[[seats]]\nphone = true\ncount = 2\n"
    more = '[mqtt]\nevents = true\n[session]\non_dropout = "continue"'
    session = lab.session(game(seats, more=more, **LONG), "--headless", "--listen", "127.0.0.1")
    setup, port = talk(session.console_url), session.broker_port
    phone, token = setup["phones"][0]["text"], setup["remote_tokens"][0]["text"]
    for url in (session.console_url, session.url, phone, setup["codes_url"]):
        for wrong in (
            {"token": ""},
            {"token": "guess"},
            {"headers": {"Origin": "http://other.example"}},
        ):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                talk(url, **wrong)
    assert talk(phone)["buttons"] == ["press"]
    assert talk(setup["copy_url"])["buttons"] == []
    assert (
        talk(phone, [{"command": "end"}], until=lambda _: False)
        == aiohttp.WSCloseCode.UNSUPPORTED_DATA
    )

    heard = lab.subscribe(port)
    send(port, {"status": "forged"}, topic="looprig/test/status", retain=True)
    send(port, {"seq": 1}, {"seq": 2, "token": "guess"})
    picture(
        session, lambda it: "2 unauthorised" in str(it["health"]) and "remote:0" in it["missing"]
    )
    send(port, {"seq": 3, "token": token}, retain=True)
    picture(session, lambda it: "remote:0" not in it["missing"])
    heard_later = lab.subscribe(port)
    eventually(lambda: heard_later)
    assert session.interrupt() == 0
    assert {topic for topic, _ in heard + heard_later} <= {
        "looprig/test/status",
        "looprig/test/state",
    }
    assert "forged" not in str(heard + heard_later)
    lab.run("export", "s.mcap", "--to", "out")
    exported = "".join(path.read_text() for path in (lab.folder / "out").iterdir())
    assert not any(it.rpartition("#")[2] in exported for it in (token, phone, session.console_url))


def test_oversized_and_flooding_pages_are_closed_while_the_loop_runs_on(lab):
    session = lab.session(game(**LONG), "--headless")
    report, never = {"type": "button", "code": "Space", "down": True, "at_us": 1}, lambda _: False
    assert talk(session.url, ["x" * 20_000], never) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
    assert talk(session.url, [report] * 5000, never) in (1008, 1006)
    before = picture(session)["played_s"]
    picture(session, lambda it: it["played_s"] > before + 0.5)
    assert session.interrupt() == 0
    assert looprig.load(lab.folder / "s.mcap").pauses.empty


def test_repeated_retained_late_and_malformed_messages_move_nothing_and_are_counted(lab):
    lab.mosquitto(port := free_port())
    press = {"input": "press"}
    send(port, {"seq": 1, "state": 1, **press}, retain=True)
    states = lab.subscribe(port, "looprig/test/state")
    more = '[session]\non_dropout = "continue"\nlate_after_s = 1'
    session = lab.session(
        game(REMOTE, more=more, **LONG), "--headless", "--broker", f"mqtt://127.0.0.1:{port}"
    )
    session.says("Waiting for remote:0")
    send(port, {"seq": 5})
    old = newest(states)
    eventually(lambda: newest(states) > old)
    replaced_s = picture(session)["now_s"]
    picture(session, lambda it: it["now_s"] > replaced_s + 1.2)
    good = {"seq": 6, "state": newest(states), **press}
    wrong = [
        "{",
        "[]",
        {"seq": "7"},
        {"seq": 8, **press},
        {**good, "seq": 9, "input": "fire"},
        {**good, "seq": 10, "state": 10**9},
    ]
    send(
        port, good, good, {**good, "seq": 4}, *wrong, {**good, "seq": 11, "state": old}, " " * 2000
    )
    picture(session, lambda it: "oversized" in str(it["health"]))
    publish.multiple([(INPUT, "{}")] * 3000, "127.0.0.1", port)
    picture(session, lambda it: "flooding" in str(it["health"]))
    assert session.interrupt() == 0

    s = looprig.load(lab.folder / "s.mcap")
    counts = s.refusals.groupby("reason")["count"].sum().to_dict()
    assert (
        counts.pop("flooding") > 0,
        counts.pop("malformed") >= 6,
        counts.pop("retained") >= 1,
    ) == (True,) * 3
    assert counts == {"repeated": 2, "late": 1, "oversized": 1}
    assert (s.presses.seat == 0).sum() == 1


def test_rigs_share_a_broker_with_tls_and_a_password_that_goes_nowhere(lab):
    port, password = free_port(), "s3cret-w0rd"
    certificate = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem"
    )
    names = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *f"{certificate} {names}".split()], cwd=lab.folder, check=True)
    subprocess.run(
        ["mosquitto_passwd", "-c", "-b", "users", "lab", password], cwd=lab.folder, check=True
    )
    settings = f"listener {port} 127.0.0.1\ncertfile ca.pem\nkeyfile key.pem\n"
    settings += "password_file users\nuser root\n"
    lab.spawn(parts.mosquitto(), "-c", lab.write("m.conf", settings))
    eventually(lambda: is_listening(port))

    def start(out, rig="test", secret=password, trust=("--broker-ca", "ca.pem")):
        text = game(**LONG).replace('"test"', f'"{rig}"')
        options = "--headless", "--broker", f"mqtts://lab@127.0.0.1:{port}", *trust
        return lab.session(
            text, *options, out=out, env={**os.environ, "LOOPRIG_MQTT_PASSWORD": secret}
        )

    start("x.mcap", secret="wrong").says("refuses us")
    start("x.mcap", trust=()).says("cannot be trusted")
    (first := start("s.mcap")).says("has started")
    start("x.mcap").says("is called 'test'; give this one its own")
    (second := start("other.mcap", rig="other")).says("has started")
    assert (first.interrupt(), second.interrupt(), (lab.folder / "x.mcap").exists()) == (
        0,
        0,
        False,
    )
    lab.run("export", "s.mcap", "--to", "out")
    assert first.err == []
    assert password not in "".join(first.out) + (lab.folder / "out/session.json").read_text()
