"""What the participants' pages say by themselves, as they must when the host is out of reach."""

from looprig.experiment.experiment import Experiment


def page_words(experiment: Experiment) -> dict[str, str]:
    """By the keys that the pages use. Anyone may fetch these, so they tell nothing of the task."""
    text = experiment.words.text
    return {
        "language": experiment.file.language,
        "looking": text("Looking for the rig…"),
        "loading": text("Loading…"),
        "seat": text("Seat {seat}"),
        "confirm": text("OK"),
        "send": text("Send"),
        "refused": text("That did not arrive. Please try again."),
        "phone_connected": text("Connected. Watch the big screen."),
        "phone_lost": text(
            "No connection, so your taps do not count. Check the Wi-Fi, or tell the experimenter."
        ),
        "phone_ended": text("The session is over. Thank you."),
        "phone_replaced": text("Another phone has this seat now."),
        "phone_stale": text(
            "This link is from an earlier session. Ask the experimenter for the new code."
        ),
        "phone_moved": text("Your seat has been moved to another controller."),
        "phone_sound": text("Tap once for sound."),
        "take_back": text("Take the seat back"),
        "screen_lost": text("The rig does not answer. Please wait for the experimenter."),
        "screen_stale": text(
            "This link is from an earlier session. Open the new one from the console."
        ),
        "screen_focus": text("Click here to play"),
        "screen_sound": text("Click here for sound and full screen"),
        "codes_connected": text("Scan the code of your seat"),
        "codes_lost": text("The rig does not answer."),
        "codes_ended": text("The session is over."),
        "codes_stale": text(
            "These codes were for an earlier session. Open the new ones from the console."
        ),
    }
