"""Turns what is asked of an output into what its board is sent, or says why it cannot be."""

from typing import NamedTuple

from looprig.engine.rig import Drive
from looprig.errors import InputError, choices
from looprig.experiment.schema.rig import OutputTable
from looprig.wire.description import Description

_MARKER_US = 5000  # a recorder that samples at 250 Hz or more cannot miss it
_DIMMED_BITS = 16


class Setting(NamedTuple):
    """With a width of 0, the output holds the value. `ml` is the most liquid that it can give."""

    width_us: int
    value: int
    ml: float | None


def drop_ml(description: Description, table: OutputTable) -> float | None:
    """What one pulse gives, if the output is a valve."""
    valve = description.valve_calibration(table.output)
    return table.drop_ml or (valve and valve.ml)


def setting_for(description: Description, table: OutputTable, drive: Drive) -> Setting:
    """Raises InputError, and names what the board or the output lacks."""
    output, reflex = table.output, drive.reflex if drive.action == "arm" else None
    usual_us, ml = pulse_width_us(description, output, table.width_ms), drop_ml(description, table)
    level = reflex.level if reflex else drive.value if drive.action == "set" else None
    seconds = reflex.seconds if reflex else drive.seconds
    lacks = {
        "reflexes": reflex and not description.reflexes,
        "levels": level is not None and not description.sets,
        "codes": drive.action == "code" and not description.sets,
        "timed outputs": drive.is_timed and not description.sets,
    }
    for feature in (name for name, is_lacking in lacks.items() if is_lacking):
        cure = "use a Pico that has looprig's present firmware"
        raise InputError(f"{drive.output} needs {feature}, which the board does not have; {cure}")

    bits = description.bits_of(output)
    most = (1 << bits) - 1
    if ml:
        return _for_a_valve(description, output, drive, level, Setting(usual_us, 1, ml))
    if drive.action == "reward":
        cure = "calibrate it, or give it drop_ml and width_ms"
        raise InputError(f"{drive.output} is for a reward, and its drops have no volume; {cure}")
    if drive.action == "code":
        if bits == _DIMMED_BITS or drive.value > most:
            pins = "1 pin" if bits in (1, _DIMMED_BITS) else f"{bits} pins"
            raise InputError(f"the code {drive.value:g} does not fit {output}, which has {pins}")
        return Setting(usual_us, int(drive.value), None)
    if level is None:
        width_us = pulse_width_us(description, output, 1000 * seconds) if seconds else usual_us
        return Setting(width_us, most, None)
    if 0 < level < 1 and bits != _DIMMED_BITS:
        raise InputError(f"{output} cannot be dimmed; give it pwm_hz in the board's profile")
    return Setting(0, round(level * most), None)


def _for_a_valve(
    description: Description, output: str, drive: Drive, level: float | None, drop: Setting
) -> Setting:
    reflex = drive.reflex if drive.action == "arm" else None
    if drive.action == "code" or drive.seconds or (reflex and (reflex.seconds or level)):
        raise InputError(f"{output} is a valve, and gives only drops of its own width")
    if (reflex or level is not None) and not description.has_valve(output):
        raise InputError(
            f"the board does not know that {output} is a valve; add valve = true to its profile"
        )
    if level is None:
        return drop
    if level not in (0, 1):
        raise InputError(f"{output} is a valve, and is either open or shut")
    longest_us = description.limits_of(output).longest_us
    return Setting(0, int(level), level * (drop.ml or 0) * longest_us / drop.width_us or None)


def pulse_width_us(description: Description, output: str, width_ms: float | None) -> int:
    """Without a width, a valve opens for as long as it was calibrated with."""
    if (index := description.output_index(output)) is None:
        names = [limits.name for limits in description.outputs]
        cure = choices(output, names) if names else "deploy a profile with outputs"
        raise InputError(f"the board has no output {output!r}; {cure}")
    longest_us, valve = description.outputs[index].longest_us, description.valve_calibration(output)
    if width_ms is None:
        return min(valve.width_us if valve else _MARKER_US, longest_us)
    if (width_us := round(width_ms * 1000)) > longest_us:
        raise InputError(f"the board allows {output} {longest_us / 1000:g} ms; shorten the pulse")
    return width_us
