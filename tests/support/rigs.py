"""A board with one of everything, on the bench."""

from looprig.boards.tools.profile import Profile
from looprig.boards.virtual.script import Pins
from looprig.wire.commands import Trigger
from tests.support.bench import MS, Bench

VALVE, LASER, LAMP, CODE = 15, 14, 13, 16
PROFILE = """
buttons = [2, 3]
inputs.beam = { pin = 4, active = "high" }
inputs.lick = { pin = 5, active = "low" }
encoders.wheel = { pins = [6, 7], unit = "deg", per_count = 0.25 }
channel_hz = 1666
channels.force = { pin = 27, unit = "N", low = -10, high = 90 }
channels.breath = { pin = 26 }
channels.heat = { pin = 28, unit = "°C", low = 50, high = 0 }
thresholds.squeeze = { channel = "force", on = 20, off = 15 }
outputs.valve = { pin = 15, active = "high", longest_ms = 200, duty = 0.5 }
outputs.laser = { pin = 14, active = "high", longest_ms = 100, duty = 0.5 }
outputs.lamp = { pin = 13, active = "high", longest_ms = 100, duty = 0.5, pwm_hz = 1000 }
outputs.eeg = { pins = [16, 17, 18, 19], active = "high", longest_ms = 100, duty = 0.5 }
outputs.a = { pin = 8, active = "low", longest_ms = 100, duty = 0.5 }
outputs.b = { pin = 9, active = "high", longest_ms = 100, duty = 0.5 }
outputs.c = { pin = 10, active = "high", longest_ms = 100, duty = 0.5 }
outputs.timed = { pin = 11, active = "low", longest_ms = 100, duty = 0.5 }
"""


def pins_of(folder, profile=PROFILE):
    (folder / "rig.toml").write_text(profile)
    return Pins(Profile.find(str(folder / "rig.toml")))


def rig_bench(folder, edges=(), **options):
    return Bench(edges, pins=pins_of(folder), **options).run_until_open()


def arm(host, input, output, width_us=5000, value=1, edge=1, delay_us=0, times=1, ticket=0):
    """For a bench, or for the host of an emulated Pico."""
    trigger = Trigger(input, edge, delay_us, times)
    host.link.commands.arm(ticket, output, width_us, host.now_ns + 500 * MS, value, trigger)
    return host


def put(host, output, value, width_us=0, at_ns=None, ticket=0):
    host.link.commands.add(ticket, output, width_us, host.now_ns + 500 * MS, value, at_ns)
    return host
