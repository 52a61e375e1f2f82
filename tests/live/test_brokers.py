"""Both embedded brokers keep the promises of protocol/MQTT.md."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import contextmanager

import paho.mqtt.client as paho
import pytest

from looprig.live.mqtt.broker import Address, EmbeddedBroker
from looprig.system.network import free_port
from tests.support import parts
from tests.support.experiments import game
from tests.support.processes import eventually

pytestmark = pytest.mark.slow
STATE, STATUS, INPUT = "looprig/r/state", "looprig/r/status", "looprig/r/seat/0/input"


@pytest.fixture(params=["Mosquitto", "the Python broker"])
def name(request, monkeypatch):
    parts.mosquitto()
    monkeypatch.setenv("LOOPRIG_BROKER", "" if request.param == "Mosquitto" else "python")
    return request.param


@contextmanager
def running(listen=None, port=None):
    broker = EmbeddedBroker(listen)
    broker.address = Address(**vars(broker.address) | {"port": port or free_port()})
    asyncio.run(broker.start())
    try:
        yield broker
    finally:
        asyncio.run(broker.close())


@contextmanager
def client(address, topic=None, is_trusted=True, **options):
    """`heard` fills with each message's topic, payload and QoS."""
    it, acknowledged = paho.Client(paho.CallbackAPIVersion.VERSION2, **options), []
    it.heard = []
    it.on_message = lambda _, __, got: it.heard.append((got.topic, got.payload, got.qos))
    it.on_subscribe = lambda *_: acknowledged.append(True)
    if address.user and is_trusted:
        it.username_pw_set(address.user, address.password)
    it.connect(address.host, address.port)
    it.loop_start()
    if topic:
        it.subscribe(topic, 1)
    eventually(lambda: acknowledged if topic else it.is_connected())
    try:
        yield it
    finally:
        it.disconnect()
        it.loop_stop()


def test_subscriber_that_returns_gets_no_stale_states(name):
    with running("127.0.0.1") as broker, client(broker.address) as host:
        assert broker.name == name
        persistent = {"client_id": "viewer", "clean_session": False}
        with client(broker.address, "looprig/#", **persistent):
            pass
        with client(broker.address, STATE) as witness:
            for number in range(50):
                host.publish(STATE, b"%d" % number)
            eventually(lambda: len(witness.heard) == 50)
        with client(broker.address, "looprig/#", **persistent) as viewer:
            host.publish(STATE, b"new")
            host.publish(STATUS, b"ended", qos=1)
            eventually(lambda: len(viewer.heard) >= 2)
    assert viewer.heard == [(STATE, b"new", 0), (STATUS, b"ended", 1)]


def test_client_that_freezes_is_declared_offline(name):
    with running() as broker, client(broker.address, STATUS) as viewer:
        frozen = paho.Client(paho.CallbackAPIVersion.VERSION2)
        frozen.will_set(STATUS, b"offline", qos=1, retain=True)
        frozen.connect(broker.address.host, broker.address.port, keepalive=1)
        eventually(lambda: viewer.heard)
        frozen.socket().close()
    assert viewer.heard == [(STATUS, b"offline", 1)]


def test_second_broker_takes_a_port_of_its_own(name):
    with running() as first, running(port=first.address.port) as second:
        assert (second.name, second.address.port != first.address.port) == (name, True)


def test_strangers_hear_only_public_topics_and_send_only_inputs(name):
    with (
        running("127.0.0.1") as broker,
        client(broker.address, "#") as host,
        client(broker.address, "#", is_trusted=False) as stranger,
    ):
        for topic in (STATE, STATUS, "looprig/r/events", INPUT):
            stranger.publish(topic, b"theirs", retain=True)
        eventually(lambda: host.heard)
        for topic in ("looprig/r/events", INPUT, STATE):
            host.publish(topic, b"ours")
        eventually(lambda: len(host.heard) == 4 and stranger.heard)
        with client(broker.address, "#", is_trusted=False) as later:
            host.publish(STATE, b"last")
            eventually(lambda: later.heard)
    assert [topic for topic, payload, _ in host.heard if payload == b"theirs"] == [INPUT]
    assert stranger.heard[0] == (STATE, b"ours", 0)
    assert later.heard == [(STATE, b"last", 0)]


def test_packet_that_is_too_large_ends_its_connection(name):
    with running() as broker, client(broker.address, STATE, reconnect_on_failure=False) as it:
        it.publish(STATE, bytes(70_000))
        eventually(lambda: it.socket() is None)
    assert it.heard == []


@pytest.mark.skipif(sys.platform == "win32", reason="its stand-in is a shell script")
def test_mosquitto_that_will_not_start_leaves_the_job_to_python(tmp_path, monkeypatch, capfd):
    (tmp_path / "mosquitto").write_text("#!/bin/sh\necho Error: confined >&2\nexit 1\n")
    (tmp_path / "mosquitto").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with running() as broker:
        socket.create_connection((broker.address.host, broker.address.port)).close()
    assert broker.name == "the Python broker"
    assert "Mosquitto did not start: Error: confined" in capfd.readouterr().err


def test_killed_session_leaves_no_mosquitto_behind(lab):
    parts.mosquitto()
    session = lab.session(game(batches=100, step_px=1.0), "--headless")
    session.says("has started")
    family = session.children(recursive=True)
    (mosquitto,) = (it for it in family if it.name() == "mosquitto")
    session.send_signal(signal.SIGKILL)
    eventually(lambda: not mosquitto.is_running())


def test_retained_status_comes_once_and_only_to_who_subscribes(name):
    with running() as broker, client(broker.address, STATUS) as early:
        early.publish(STATUS, "running", retain=True)
        eventually(lambda: early.heard)
        with client(broker.address, STATE) as other, client(broker.address, STATUS) as late:
            early.publish(STATUS, "last")
            early.publish(STATE, "last")
            eventually(lambda: all(b"last" in [it[1] for it in c.heard] for c in (other, late)))
            assert [payload for _, payload, _ in other.heard] == [b"last"]
            assert [payload for _, payload, _ in late.heard] == [b"running", b"last"]
