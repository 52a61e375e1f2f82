import asyncio

import pytest

from looprig.system.clock import Alarm, now_ns, precise_alarm


@pytest.mark.parametrize("make", [Alarm, precise_alarm])
def test_alarm_rings_once_for_the_earliest_time_and_never_after_it_is_closed(make):
    async def scenario():
        rings, rung = [], asyncio.Event()
        alarm = make(lambda: (rings.append(now_ns()), rung.set()))
        due_ns = now_ns() + 20_000_000
        for time_ns in (due_ns + 10**12, due_ns, due_ns + 1000, None):
            alarm.set(time_ns)
        await rung.wait()
        await asyncio.sleep(0.05)
        alarm.set(0)
        await asyncio.sleep(0.05)
        alarm.set(now_ns())
        alarm.close()
        alarm.set(0)
        await asyncio.sleep(0.05)
        assert len(rings) == 2
        assert rings[0] >= due_ns - 1000

    asyncio.run(scenario())
