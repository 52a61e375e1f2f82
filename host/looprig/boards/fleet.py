"""Deploys to a board of either kind."""

from collections.abc import Callable
from contextlib import suppress

from looprig.boards.arduino import deploy as arduino
from looprig.boards.link.discovery import C_FIRMWARE, port_named
from looprig.boards.link.identify import identify
from looprig.boards.tools import deploy as micropython
from looprig.boards.tools.profile import Profile
from looprig.errors import InputError
from looprig.wire.description import Description


def deploy_to(
    port: str,
    profile: Profile | None,
    tell: Callable[[str], None],
    *,
    replace_main: bool,
    replace_profile: bool,
) -> Description:
    """Its kind follows from what is known of its port, or else from the profile or its answer."""
    is_arduino = profile is not None and profile.file.board != "pico"
    if (known := port_named(port)) and known.is_supported:
        if profile and known.is_arduino != is_arduino:
            if replace_profile:
                raise InputError(f"{port}: the profile {profile.name} is for another kind of board")
            profile = None
        is_arduino = known.is_arduino
    elif profile is None:
        with suppress(InputError):  # the deployment says what is wrong with the port
            board = identify(port)
            is_arduino = board is not None and board.firmware.startswith(C_FIRMWARE)
    deploy = arduino.deploy if is_arduino else micropython.deploy
    return deploy(port, profile, tell, replace_main=replace_main, replace_profile=replace_profile)
