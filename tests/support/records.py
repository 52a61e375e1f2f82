"""Session files for tests to read, and ways of changing them."""

import json

from mcap.reader import make_reader
from mcap.writer import Writer
from msgspec.structs import replace

from looprig.engine.engine import Step
from looprig.engine.inputs import Edge, Frame, Seating, Stamp
from looprig.offline.simulate import play
from looprig.record.format.entries import Attached, Probe
from looprig.record.format.header import new_header
from looprig.record.format.writer import writing
from looprig.wire.clock import Exchange, Precision


def rewrite(source, target, change=lambda entry: entry):
    """Copies a file with the MCAP library alone, as another tool would."""
    with source.open("rb") as old, target.open("xb") as new:
        writer, channels = Writer(new), {}
        writer.start()
        for _, channel, message in make_reader(old).iter_messages(log_time_order=False):
            if channel.topic not in channels:
                channels[channel.topic] = writer.register_channel(channel.topic, "json", 0)
            entry = json.loads(message.data)
            changed = change(json.loads(message.data)) or entry
            data = (
                message.data
                if changed == entry
                else json.dumps(changed, separators=(",", ":")).encode()
            )
            writer.add_message(channels[channel.topic], 0, data, 0, message.sequence)
        writer.finish()
    return target


def change_one(matches, **values):
    """A change to the input of the first step that `matches`."""
    done = []

    def change(entry):
        if entry["kind"] == "step" and not done and matches(entry):
            done.append(entry["input"].update(values))
            return entry
        return None

    return change


def moved_the_cursor(step):
    return step["input"]["kind"] == "edge" and any(r["table"] == "presses" for r in step["rows"])


def as_if_live(experiment, path, people):
    """Simulates, and records the seats of `people` as a board and a screen would have left them:
    with stamps, releases, frames and clock probes. Each press arrives 1 ms after it was made.
    """
    probed_ns = 0

    def stamped(clock, time_ns):
        return {"time_ns": time_ns, "error_ns": 9, "stamp": Stamp(clock, 0, time_ns // 1000)}

    def write(step):
        nonlocal probed_ns
        input, now_ns, more = step.input, step.applied_ns, []
        while probed_ns <= now_ns:
            exchange = Exchange(probed_ns - 10**5, *[probed_ns // 1000] * 2, probed_ns + 10**5)
            for clock in ("board:hub", "page"):
                writer.write(Probe(clock, 0, exchange))
            probed_ns += 10**8
        if isinstance(input, Seating) and input.seat in people:
            input = Seating(input.seat, "human", "board:hub")
        elif isinstance(input, Edge) and input.seat in people:
            input = replace(input, source="board:hub", **stamped("board:hub", now_ns - 10**6))
            more = [
                replace(input, value=0),
                Frame(0, now_ns, **stamped("page", now_ns + 2 * 10**7)),
            ]
        writer.write(replace(step, input=input))
        for other in more:
            writer.write(Step(now_ns, other, False, False, [], []))

    with writing(path) as writer:
        writer.write(new_header(experiment, "live", 0))
        display = {"width_px": 800, "height_px": 600, "refresh_hz": 60, "browser": "none"}
        writer.write(Attached(0, "board:hub", 0, Precision(1), {}))
        writer.write(Attached(0, "page", 0, Precision(1), display))
        writer.write(play(experiment, write))
    return path


def raw_bytes(path):
    """All that a session file or a folder holds, decompressed."""
    if path.is_dir():
        return b"".join(bytes(it.relative_to(path)) + raw_bytes(it) for it in path.iterdir())
    if path.suffix != ".mcap":
        return path.read_bytes()
    with path.open("rb") as file:
        messages = make_reader(file).iter_messages(log_time_order=False)
        return b"\n".join(message.data for _, _, message in messages) + path.read_bytes()


def chunk_ends(data):
    """By walking the file as the MCAP specification says."""
    at = 8
    while at + 9 < len(data):
        opcode, at = data[at], at + 9 + int.from_bytes(data[at + 1 : at + 9], "little")
        if opcode == 6:
            yield at
