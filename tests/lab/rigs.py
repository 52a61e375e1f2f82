"""A lab of two-choice boxes on virtual boards, each with a scripted animal."""

import os

from tests.support.examples import copied
from tests.support.pages import talk


def rounds(count):
    """In each second, the animal pokes the middle, turns the wheel, and tries both sides."""
    steps = (0, "poke_middle"), (0.5, "poke_left"), (0.5, "poke_right"), (0.7, "lick")
    edges = [
        (n + at_s + 0.05 * (1 - level), name, level)
        for n in range(count)
        for at_s, name in steps
        for level in (1, 0)
    ]
    return edges + [(n + 0.2, "wheel", 45 * n) for n in range(count)]


def open_lab(lab, numbers, name="lab", more="", seconds=200, **variables):
    """Box N has the subject mN."""
    if not (lab.folder / "two_choice.toml").exists():
        path = copied("two_choice", lab.folder)
        text = path.read_text().replace(
            "trials = 6, drinking_s = 0.6", "trials = 9999, drinking_s = 0.3"
        )
        path.write_text(text.replace("cap_ml = 1", "cap_ml = 9"))
    text = f'computer = "{name}"\n{more}\n'
    for n in numbers:
        if not (lab.folder / f"port{n}").exists():
            lab.board(f"port{n}", rounds(seconds), "--profile", "two-choice", truth=f"truth{n}.csv")
        text += f'[rigs.box{n}]\nexperiment = "two_choice.toml"\nsubject = "m{n}"\n'
        text += f'boards.box = "port{n}"\nheadless = true\n'
    file, environment = lab.write(f"{name}.toml", text), {**os.environ, **variables}
    process = lab.start("lab", file, "--headless", "--web-port", 0, env=environment)
    process.address = process.says("Lab:").split()[1]
    return process


def cards(process, condition=lambda cards: True):
    """By the rigs' names, once they meet the condition."""

    def of(overview):
        return {card["name"]: card for it in overview["computers"] for card in it["rigs"]}

    return of(
        talk(process.address, until=lambda it: it["type"] == "overview" and condition(of(it)))
    )


def ask(process, command, rig, subject="", computer="lab"):
    """Gives the reason if it is refused."""
    request = {"computer": computer, "rig": rig, "command": command, "subject": subject}
    return talk(process.address, [request], lambda it: it["type"] == "reply").get("refusal")
