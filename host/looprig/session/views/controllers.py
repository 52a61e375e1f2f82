"""Tells participants, in their own language, what they play with."""

from collections.abc import Iterable

from looprig.experiment.places.seats import (
    BoardSeat,
    GamepadSeat,
    HumanSeat,
    KeySeat,
    MouseSeat,
    PhoneSeat,
    StreamSeat,
)
from looprig.languages.words import Words

_ARROWS = {"ArrowUp": "↑", "ArrowDown": "↓", "ArrowLeft": "←", "ArrowRight": "→"}
# In the order of the W3C's standard layout, as an Xbox pad and then a PlayStation pad label them.
_GAMEPAD_LABELS = (
    *("A/✕", "B/○", "X/□", "Y/△", "LB/L1", "RB/R1", "LT/L2", "RT/R2"),
    *("View/Share", "Menu/Options", "LS/L3", "RS/R3", "↑", "↓", "←", "→"),
)


def what_to_play_with(controllers: Iterable[HumanSeat], words: Words) -> str:
    """It never tells how many there are of one kind. Keys have no label, so they are named."""
    controllers, text = list(controllers), words.text
    keys = "  |  ".join(keys_of(seat, words) for seat in controllers if isinstance(seat, KeySeat))
    others = {_sentence_for(seat, words) for seat in controllers if not isinstance(seat, KeySeat)}
    if len(others) + bool(keys) > 1:
        pads = (_buttons_of(seat) for seat in controllers if isinstance(seat, GamepadSeat))
        buttons = "  |  ".join(filter(None, dict.fromkeys(pads)))
        on_keys = " " + text("Keys: {keys}.", keys=keys) if keys else ""
        on_pads = " " + text("Gamepad: {buttons}.", buttons=buttons) if buttons else ""
        return text("Play with your own controller.") + on_keys + on_pads
    return text("Play with {keys}.", keys=keys) if keys else "".join(others)


def how_to_check_in(controllers: Iterable[HumanSeat], has_stick: bool, words: Words) -> str:
    """What shows the rig that a person is there."""
    ways = {_way_to_check_in(controller, has_stick, words) for controller in controllers}
    mixed = words.text("Use your controller once to show that you are ready.")
    return ways.pop() if len(ways) == 1 else mixed


def keys_of(seat: KeySeat, words: Words) -> str:
    """As they are labelled, and not as a browser names them."""
    labels = _ARROWS | {"Space": words.text("the space bar")}
    names = (labels.get(key, key).removeprefix("Key").removeprefix("Digit") for key in seat.keys)
    return ", ".join(names)


def _buttons_of(seat: GamepadSeat) -> str:
    labels = dict(enumerate(_GAMEPAD_LABELS))
    return ", ".join(labels.get(button, str(button)) for button in seat.buttons)


def _sentence_for(seat: HumanSeat, words: Words) -> str:
    text = words.text
    match seat:
        case BoardSeat(inputs=()):
            return text("Play with your stick.")
        case BoardSeat(inputs=(_,)):
            return text("Play with your button.")
        case BoardSeat():
            return text("Play with your buttons.")
        case MouseSeat():
            return text("Play with the mouse.")
        case GamepadSeat(buttons=()):
            return text("Play with your gamepad's left stick.")
        case GamepadSeat():
            return text("Play on your gamepad with {buttons}.", buttons=_buttons_of(seat))
        case PhoneSeat():
            return text("Play on your phone.")
        case _:
            return text("Play with the handle.")


def _way_to_check_in(seat: HumanSeat, has_stick: bool, words: Words) -> str:
    text = words.text
    match seat:
        case KeySeat(keys=(_,)):
            return text("Press your key once to show that you are ready.")
        case KeySeat():
            return text("Press one of your keys to show that you are ready.")
        case MouseSeat():
            return text("Move the mouse to an edge of the screen to show that you are ready.")
        case PhoneSeat() if has_stick:
            return text("Slide your finger to an edge of the pad to show that you are ready.")
        case PhoneSeat():
            return text("Tap your phone once to show that you are ready.")
        case StreamSeat():
            return text("Move the handle far out once to show that you are ready.")
        case BoardSeat(inputs=()) | GamepadSeat(buttons=()):
            return text("Push your stick once to show that you are ready.")
        case _:
            return text("Press your button once to show that you are ready.")
