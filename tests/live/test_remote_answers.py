"""A remote model answers a task's controls over MQTT."""

from itertools import count

import looprig
from tests.support.examples import copied
from tests.support.processes import eventually


def test_remote_seat_gives_what_its_slider_allows(lab):
    seats = '{ remote = true }, { agent = "public_goods:Giver", count = 3 }'
    path = copied("public_goods", lab.folder, seats, "settings.rounds = 1")
    session = lab.start("run", path, "--out", "s.mcap", "--headless", "--web-port", 0)
    states, numbers = lab.subscribe(session.broker_port, "looprig/rig/state"), count()
    publish = lab.publisher(session.broker_port)

    def send(**fields):
        publish("looprig/rig/seat/0/input", {"seq": next(numbers), **fields})

    def answers():
        return looprig.load(lab.folder / "s.mcap").seat_answers.query("seat == 0")

    def give(value):
        send(input="give", answer=value, state=states[-1][1]["seq"])

    eventually(lambda: send() or (states and states[-1][1]["status"] == "running"))
    eventually(lambda: give(5000) or len(answers()))
    eventually(lambda: 7 in set(answers().value) or give(7))
    eventually(lambda: states[-1][1]["status"] == "ended" or send())
    assert session.finish() == 0
    assert answers().query("not late")[["value", "kind"]].values.tolist() == [[7, "agent"]]
