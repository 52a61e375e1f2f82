import asyncio
import json
from types import SimpleNamespace

from msgspec.structs import replace

from looprig.live.mqtt.states import States
from looprig.system.clock import now_ns
from tests.support.experiments import ByHand, experiment, game


def test_press_is_published_at_once_and_of_a_flood_the_newest_wins():
    async def scenario():
        hand, published = ByHand(experiment(game(countdown_s=0, step_px=0.001))), []
        publisher = SimpleNamespace(publish_state=lambda _, it: published.append(json.loads(it)))
        inbox = SimpleNamespace(announce=lambda _: None)
        states, time_ns = States(hand.engine, publisher, False, inbox), now_ns()
        for press in range(1, 1001):
            step = hand.press(press / 1000)
            states.take(replace(step, applied_ns=time_ns))
            assert press > 3 or len(published) == press
        assert len(published) < 20
        while published[-1]["cursor"] != list(hand.task.state().cursor):
            await asyncio.sleep(0.01)
        count = len(published)
        states.take(replace(step, applied_ns=now_ns() + 10**9))  # nothing has changed
        assert [state["seq"] for state in published] == [*range(1, count + 1)]

    asyncio.run(scenario())
