"""A virtual board whose stick is held by a simulated animal. Run it with a broker's port.

The animal sees the maze's public state, and heads for the nearest thing to eat.
"""

import json
import sys
from pathlib import Path

import paho.mqtt.client as mqtt

from looprig.boards.virtual import runner
from looprig.boards.virtual.cables import linked_cable
from looprig.boards.virtual.emulator import VirtualBoard
from looprig.boards.virtual.hardware import Hardware, steady_crystal
from looprig.boards.virtual.on_cpython import Firmware
from looprig.system.clock import now_ns

STEPS = (1, 0), (-1, 0), (0, 1), (0, -1)


def way_to_food(state):
    """As the stick's deflection, whose y is upwards."""
    rows, items = state["maze"].splitlines(), state["items"]
    food = {tuple(tile) for tile in items["pellets"] + items["energizers"]}
    start = tuple(state["player"]["tile"])
    queue, seen = [(start, (0, 0))], {start}
    for (x, y), first in queue:
        if (x, y) in food and (x, y) != start:
            return first
        for dx, dy in STEPS:
            if (x + dx, y + dy) not in seen and rows[y + dy - 1][x + dx - 1] != "#":
                seen.add((x + dx, y + dy))
                queue.append(((x + dx, y + dy), (dx, -dy) if (x, y) == start else first))
    return 0, 0


def main(port):
    board, newest = VirtualBoard(Path("box")), []
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("looprig/+/state")
    client.on_message = lambda _, __, message: newest.append(message.payload)
    client.connect("127.0.0.1", int(port))
    client.loop_start()
    with linked_cable(board.link, False) as cable, Path("truth.csv").open("w") as truth:
        truth.write("time_ns,input,value\n")
        write, crystal = runner.truth_writer(truth, board.profile), steady_crystal(now_ns(), 0, 0)
        hardware = Hardware(bytes.fromhex(board.id), now_ns, crystal, iter(()), write)
        firmware = Firmware(hardware, cable)

        def wait(slack_us):
            cable.wait(slack_us)
            if newest:
                way, time_ns = way_to_food(json.loads(newest.pop())), now_ns()
                newest.clear()
                hardware.catch_up(time_ns)
                for axis, deflection in zip("xy", way, strict=True):
                    hardware.change(time_ns, *board.pins.change(0, axis, deflection)[1:])

        print("Virtual board", flush=True)
        runner.run(lambda: firmware.power_up(board.profile), hardware, wait)


if __name__ == "__main__":
    main(*sys.argv[1:])
