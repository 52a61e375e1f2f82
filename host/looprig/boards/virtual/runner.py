"""Runs the firmware in real time, and rests while it has no work. Runs on MicroPython too."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn, TextIO

    from looprig.boards.virtual.hardware import Hardware


def truth_writer(file: "TextIO | None", profile: "Any") -> "Callable[[int, int, int], None]":
    """Writes each change of a pin as a row of the truth file."""
    digital = {row["pin"]: (row["name"], row["active"]) for row in profile["inputs"]}
    scaled: dict[int, tuple[str, float, float]] = {}  # its name, and its values at 0 and at 65,535
    for row in profile["outputs"]:
        for bit, pin in enumerate(row["pins"]):
            if row["bits"] == 16:
                scaled[pin] = row["name"], 1 - row["active"], row["active"]
            else:
                digital[pin] = row["name"] + (f".{bit}" if row["bits"] > 1 else ""), row["active"]
    for row in profile["channels"]["rows"] if profile["channels"] else ():
        scaled[row["pin"]] = row["name"], row["low"], row["high"]
    axes = {profile["stick"][axis]: axis for axis in "xy" if profile["stick"]}

    def write(time_ns: int, pin: int, value: int) -> None:
        if file is None:
            return
        if pin in digital:
            name, active = digital[pin]
            file.write(f"{time_ns},{name},{int(value == active)}\n")
        elif pin in scaled:
            name, low, high = scaled[pin]
            file.write(f"{time_ns},{name},{low + (high - low) * value / 65535:.6g}\n")
        elif pin in axes:
            deflection = (value - 32768) / (32768 if value < 32768 else 32767)
            file.write(f"{time_ns},{axes[pin]},{deflection:.5f}\n")
        file.flush()

    return write


def run(
    power_up: "Callable[[], Any]", hardware: "Hardware", wait: "Callable[[int], None]"
) -> "NoReturn":
    """`wait` sleeps for some microseconds, or until the host has written."""

    def rest(slack_us: int) -> None:
        if board.link.session:
            hardware.start_script()
        if (due_ns := hardware.due_ns()) is not None:
            slack_us = min(slack_us, (due_ns - hardware.host_ns() + 999) // 1000)
        if slack_us > 0:
            wait(slack_us)

    while True:
        board = power_up()
        try:
            board.run(rest)
        except KeyboardInterrupt:
            continue  # the host sent Ctrl-C; there is no REPL here, so the board restarts


def resting_counts(profile: "Any") -> "dict[int, int]":
    """Until a script says otherwise, each channel reads 0, or as near to it as it can."""
    rows = profile["channels"]["rows"] if profile["channels"] else ()
    return {row["pin"]: counts_of(row, 0) for row in rows}


def counts_of(channel: "Any", value: float) -> int:
    """What the ADC reads when a channel has this value."""
    share = (value - channel["low"]) / (channel["high"] - channel["low"])
    return round(65535 * min(max(share, 0), 1))
