import random
from contextlib import suppress

import pytest

from looprig.boards.tools.profile import Profile, shipped_profiles
from looprig.boards.virtual.script import Pins
from looprig.errors import InputError
from tests.support.bench import Bench

VALVE = 'outputs.valve = { pin = 15, active = "high", longest_ms = 100, duty = 0.5 }'
WHEEL, FORCE = "encoders.wheel.pins = [20, 21]", "channels.force.pin = 26"


def outputs(name, count, first_pin=0):
    rows = (VALVE.replace("15", str(first_pin + n)) for n in range(count))
    return "\n".join(row.replace("valve", f"{name}{n}") for n, row in enumerate(rows))


LAMPS = outputs("lamps_name", 11, 5)
WRONG = {
    "buttons = [2, 3, 2]": "buttons[2]: GP2 is already buttons[0]",
    f"buttons = [15]\n{VALVE}": "outputs.valve.pin: GP15 is already buttons[0]",
    "stick = { x = 26, y = 22 }": "stick.y: GP22 has no ADC",
    "stick = { x = 26, y = 29 }": "stick.y: GP29 has no ADC",
    "buttons = [25]": "buttons[0]: GP25 is reserved",
    "buttons = [34]": "there is no GP34",
    "button = [2]": "button: unknown key; did you mean 'buttons'?",
    outputs("o", 17): "outputs: a board has at most 16, not 17",
    outputs("valve", 8): "6 are free; give up valve6 and valve7",
    f"{outputs('valve', 6)}\n{WHEEL}": "5 are free; give up valve5, or the encoder",
    f"{WHEEL}\n{FORCE}\n{outputs('valve_name', 5)}\n{LAMPS}": "too long",
    f"buttons = [2, 22]\n{WHEEL}": "encoders.wheel.pins: they lie between two inputs",
    WHEEL.replace("21", "22"): "its pins must follow each other",
    f"{FORCE}\nstick = {{ x = 27, y = 28 }}": "the ADC serves either a stick or channels",
    f"{FORCE}\nchannels.b.pin = 27\nchannel_hz = 3000": "lower it to 2500, or give up a channel",
    FORCE.replace("26", "22"): "channels.force.pin: GP22 has no ADC",
    f'{FORCE}\nthresholds.a = {{ channel = "forse", on = 2, off = 1 }}': "did you mean 'force'",
    f'{FORCE}\nthresholds.a = {{ channel = "force", on = 4, off = 1 }}': "between 0 and 3.3",
    f'{FORCE}\nthresholds.a = {{ channel = "force", on = 1, off = 1 }}': "are too close",
    VALVE.replace("pin = 15", "pins = [14, 15]"): "a valve has one pin",
    outputs("eeg", 1).replace("pin = 0", "pins = [3, 2]"): "a code's pins must follow each other",
    "buttons = [2]\nmin_width_us = -1": "min_width_us: must be greater than or equal to 0",
    "": "the profile uses no pin",
    f"buttons = {list(range(17))}": "at most 16 inputs",
    VALVE.replace(', active = "high"', ""): "outputs.valve.active: is missing",
    VALVE.replace("0.5", "1"): "outputs.valve.duty: must be less than or equal to 0.9",
    VALVE.replace("100", "inf"): "outputs.valve.longest_ms: must be a finite number",
    VALVE.replace("valve", "stick"): "outputs.stick: that name is taken",
}


@pytest.mark.parametrize(("text", "message"), WRONG.items(), ids=WRONG.values())
def test_wrong_profile_is_refused(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(InputError) as error:
        Profile.find(str(tmp_path / "p.toml"))
    assert str(error.value).startswith(f"{tmp_path / 'p.toml'}: ")
    assert message in str(error.value)


def test_unknown_profile_names_the_others():
    with pytest.raises(InputError, match="did you mean 'arcade'"):
        Profile.find("arcad")


def test_each_shipped_profile_boots_and_describes_itself():
    def described(name):
        board = Bench(profile=Pins(Profile.find(name)).profile).run_until_open().link.description
        return len(board.inputs), board.stick_hz, [output.name for output in board.outputs]

    lights = "light_left", "light_middle", "light_right"
    assert {name: described(name) for name in shipped_profiles()} == {
        "hub": (8, 0, []),
        "button": (1, 0, []),
        "box": (4, 0, []),
        "arcade": (4, 0, []),
        "stick": (1, 1000, []),
        "stimuli": (6, 0, ["ttl"]),
        "scanner": (5, 0, ["ttl"]),
        "eeg": (4, 0, ["eeg", "sync"]),
        "two-choice": (4, 0, ["valve_left", "valve_right", *lights, "sync"]),
        "reward": (2, 1000, ["valve", "ttl", "sync"]),
    }


def test_largest_profile_with_all_its_calibrations_fits_in_a_frame(tmp_path):
    inputs = [f'inputs.i{n:011} = {{ pin = {n}, active = "low" }}' for n in range(16)]
    outputs = [VALVE.replace("valve", f"o{n:011}").replace("15", str(n)) for n in range(16, 20)]
    path = tmp_path / f"{'p' * 40}.toml"
    path.write_text("\n".join(["stick = { x = 26, y = 27 }", *inputs, *outputs]))
    profile = Profile.find(str(path)).for_firmware("0" * 12) | {"capture": "interrupt"}
    bench = Bench(profile=profile | {"calibration_file": str(tmp_path / "kept.json")})
    stick = '{"low":[10000,10000],"centre":[30000,30000],"high":[60000,60000],"dead_zone":0.123}'
    bench.board.identity.store(f'{{"stick":{stick}}}'.encode())
    bench.board.identity.store(b'{"o00000000016":{"width_us":100000,"ml":0.012345}}')
    assert len(bench.run_until_open().link.description.calibration) == 2


@pytest.mark.parametrize("seed", range(20))
def test_whatever_profile_is_let_through_fits_in_a_frame_with_its_calibrations(tmp_path, seed):
    """Outputs are added until the profile is refused."""
    chance, path, profile = random.Random(seed), tmp_path / f"{'p' * 40}.toml", None
    lines = chance.sample([WHEEL, f'{FORCE}\nchannels.force.unit = "µN"', "buttons = [17, 18]"], 2)
    with suppress(InputError):
        for pin in range(17):
            name = f"{'valve' if chance.random() < 0.3 else 'lamp'}{pin:0{chance.randint(1, 7)}}"
            lines.append(VALVE.replace("15", str(pin)).replace("valve", name))
            path.write_text("\n".join(lines))
            profile = Profile.find(str(path))
    settings = profile.for_firmware("0" * 12) | {"capture": "interrupt"}
    bench = Bench(profile=settings | {"calibration_file": str(tmp_path / "kept.json")})
    for valve in profile.file.valves:
        bench.board.identity.store(f'{{"{valve}":{{"width_us":100000,"ml":0.012345}}}}'.encode())
    description = bench.run_until_open().link.description
    assert [output.name for output in description.outputs] == list(profile.file.outputs)
    assert list(description.calibration) == profile.file.valves
