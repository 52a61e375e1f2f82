"""Brokers that are dead, slow or restarted."""

import asyncio
import json
import signal
import tracemalloc
from contextlib import asynccontextmanager

import numpy as np
import paho.mqtt.client as paho
import psutil
import pytest

import looprig
from looprig.engine.engine import Step
from looprig.engine.inputs import Edge
from looprig.live.mqtt.broker import Address, EmbeddedBroker
from looprig.live.mqtt.publisher import Publisher
from looprig.system.network import free_port
from tests.support.experiments import game
from tests.support.processes import eventually

LONG = {"batches": 100, "step_px": 1.0}


def has_states(messages):
    return sum(topic.endswith("state") for topic, _ in messages) > 5


def presses(lab):
    return len(looprig.load(lab.folder / "s.mcap").presses)


def test_session_plays_without_its_broker_and_finds_it_each_time_it_comes(lab):
    port = free_port()
    session = lab.session(game(**LONG), "--headless", "--broker", f"mqtt://127.0.0.1:{port}")
    session.says("has started")
    for _ in range(2):
        wanted = presses(lab) + 10
        eventually(lambda: presses(lab) > wanted)  # noqa: B023
        broker = lab.mosquitto(port)
        messages = lab.subscribe(port)
        eventually(lambda: has_states(messages))  # noqa: B023
        assert ("looprig/test/status", {"status": "running", "task": "neurongame"}) in messages
        broker.kill()
    assert session.interrupt() == 0


def test_embedded_broker_that_dies_is_started_again(lab):
    session = lab.session(game(**LONG), "--headless")
    session.says("has started")
    children = session.children()
    next(
        child for child in children if "looprig.live.mqtt.embedded.process" in child.cmdline()
    ).kill()
    messages = lab.subscribe(int(session.says("now runs again").split(":")[-1]))
    eventually(lambda: has_states(messages))


def test_session_does_not_settle_on_a_broker_that_took_the_port_of_its_own(lab):
    session = lab.session(game(**LONG), "--headless")
    session.says("has started")
    session.send_signal(signal.SIGSTOP)
    children = session.children()
    own = next(it for it in children if "looprig.live.mqtt.embedded.process" in it.cmdline())
    own.kill()
    eventually(lambda: own.status() == psutil.STATUS_ZOMBIE)
    lab.mosquitto(session.broker_port)
    session.send_signal(signal.SIGCONT)
    messages = lab.subscribe(int(session.says("now runs again").split(":")[-1]))
    eventually(lambda: has_states(messages))


@asynccontextmanager
async def publishing(address):
    publisher = Publisher(lambda: address, "test", "task")
    running = asyncio.create_task(publisher.run())
    await publisher.has_tried.wait()
    yield publisher
    publisher.close()
    await running


def test_frozen_broker_costs_bounded_memory_and_then_gets_the_newest_state(lab):
    port = free_port()
    broker = lab.mosquitto(port)
    messages = lab.subscribe(port, "looprig/test/state")

    async def flood():
        async with publishing(Address("127.0.0.1", port)) as publisher:
            broker.send_signal(signal.SIGSTOP)
            tracemalloc.start()
            for seq in range(40_000):  # 400 MB in all
                publisher.publish_state("running", b'{"seq": %d%s}' % (seq, b" " * 10_000))
                publisher.publish_event(
                    Step(seq, Edge(0, "press", 1, "x", seq), False, True, [], [])
                )
                await asyncio.sleep(0)
            held = tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
            broker.send_signal(signal.SIGCONT)
            assert held < 10_000_000
            while not messages or messages[-1][1] != {"seq": 39_999}:
                await asyncio.sleep(0.05)

    asyncio.run(flood())


@pytest.mark.slow
def test_python_broker_drops_a_subscriber_that_has_stopped_reading(monkeypatch):
    monkeypatch.setenv("LOOPRIG_BROKER", "python")

    async def flood():
        broker = EmbeddedBroker()
        await broker.start()
        stalled, endings = paho.Client(paho.CallbackAPIVersion.VERSION2), []
        stalled.on_disconnect = lambda *_: endings.append(True)
        stalled.connect("127.0.0.1", broker.address.port, keepalive=0)
        stalled.subscribe("#")
        stalled.loop(1)
        async with publishing(broker.address) as publisher:
            for seq in range(1500):
                publisher.publish_state("running", b"%d%s" % (seq, b" " * 20_000))
                await asyncio.sleep(0.001)
        for _ in range(1500):
            if not endings:
                stalled.loop(0.01)
        await broker.close()
        assert endings

    asyncio.run(flood())


@pytest.mark.parametrize("kind", ["python", "mosquitto"])
def test_states_at_50_hz_reach_a_subscriber_singly(lab, monkeypatch, kind):
    """Nagle's algorithm would hold each state back until the one after it had been published."""
    published, backlog = [0], []
    monkeypatch.setenv("LOOPRIG_BROKER", kind)

    async def play():
        embedded = EmbeddedBroker()
        await embedded.start()
        client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.on_message = lambda *it: backlog.append(published[0] - json.loads(it[2].payload))
        client.connect("127.0.0.1", embedded.address.port)
        client.subscribe("looprig/test/state")
        client.loop_start()
        async with publishing(embedded.address) as publisher:
            for published[0] in range(150):
                publisher.publish_state("running", b"%d" % published[0])
                await asyncio.sleep(0.02)
        client.disconnect()
        client.loop_stop()
        await embedded.close()

    asyncio.run(play())
    assert len(backlog) > 100
    assert np.mean(np.array(backlog) == 0) > 0.8
