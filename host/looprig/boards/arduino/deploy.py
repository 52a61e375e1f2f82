"""Puts the C firmware and a pin profile on an Arduino."""

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from looprig.boards.arduino.sketch import build_of, profile_hash, write_sketch
from looprig.boards.arduino.upload import can_upload, upload
from looprig.boards.link.discovery import list_ports, port_named
from looprig.boards.link.identify import identify
from looprig.boards.link.transport import open_port
from looprig.boards.tools.keeping import profile_to_put
from looprig.boards.tools.profile import Profile, arduino_profiles
from looprig.boards.tools.profile_file import ProfileFile
from looprig.errors import DeploymentError, InputError
from looprig.system.folders import data_folder
from looprig.wire.description import Description

HOW_TO_UPLOAD = "Open it in the Arduino IDE, choose your board, and upload it."
_RETURN_S = 10  # for a Leonardo's port, which is away while it restarts


def deploy(
    port: str,
    given: Profile | None,
    tell: Callable[[str], None],
    *,
    replace_main: bool,
    replace_profile: bool,
) -> Description:
    """As for a Pico. Only with `replace_main` does it overwrite a sketch that it has not made."""
    open_port(port).close()  # for its clearer errors
    running = _running_on(port)
    profile = _choose_profile(port, running, given, replace_profile, tell)
    if not can_upload():
        sketch = write_sketch(profile, Path(f"looprig_{profile.name}"))
        raise DeploymentError(
            f"{port}: no arduino-cli is installed, so wrote {sketch}. {HOW_TO_UPLOAD}"
        )
    if not (replace_main or (running and running.build)):
        cure = "if you have its source, or if a deployment was interrupted, add --replace-main"
        raise InputError(f"{port}: runs a sketch that is not known, and would be lost; {cure}")

    _keep(profile)
    own = port_named(port)
    others = {found.name for found in list_ports() if found != own}
    tell(f"{port}: compiling and uploading for the {profile.file.board.title()}")
    with tempfile.TemporaryDirectory(prefix="looprig-") as folder:
        try:
            upload(write_sketch(profile, Path(folder) / "controller"), profile.file.board, port)
        except DeploymentError as error:
            doubt = f"is this an Arduino {profile.file.board.title()}?"
            raise DeploymentError(f"{port}: {doubt} {error}") from None
    give_up = time.monotonic() + _RETURN_S
    while time.monotonic() < give_up:
        new = (
            found.name for found in list_ports() if found.is_arduino and found.name not in others
        )
        board = _running_on(next(new, port))
        if board and board.build == build_of(profile):
            return board
        time.sleep(0.2)
    raise DeploymentError(f"{port}: the sketch does not answer; is this a {profile.file.board}?")


def _running_on(port: str) -> Description | None:
    with suppress(InputError):  # a sketch with a fault, or a port that is away
        return identify(port)
    return None


def _choose_profile(
    port: str,
    running: Description | None,
    given: Profile | None,
    replace: bool,
    tell: Callable[[str], None],
) -> Profile:
    kept, present = running and _profile_of(running), running and running.profile
    may_be_put = given and (replace or present == given.name)
    if given and may_be_put and kept and kept.file.board != given.file.board:
        kinds = f"an Arduino {kept.file.board.title()}, and {given.name} is for another board"
        raise InputError(f"{port}: is {kinds}")
    if chosen := profile_to_put(port, present, given, replace, tell):
        return chosen
    if kept is None:
        cure = "give its file with --profile"
        raise InputError(f"{port}: its profile {present} is from another computer; {cure}")
    return kept


def _profile_of(board: Description) -> Profile | None:
    """If it is one of looprig's, or was deployed from this computer."""
    wanted = (board.build or "").partition("-")[2]
    for shipped in map(Profile.find, arduino_profiles()):
        if profile_hash(shipped) == wanted:
            return shipped
    for path in _kept_profiles().glob("*.json"):
        if path.stem == wanted and board.profile:
            with suppress(ValueError):
                return Profile(board.profile, ProfileFile.model_validate_json(path.read_bytes()))
    return None


def _keep(profile: Profile) -> None:
    """The board has no room for its profile, and knows only that one's hash."""
    _kept_profiles().mkdir(parents=True, exist_ok=True)
    text = profile.file.model_dump_json(exclude_defaults=True)
    (_kept_profiles() / f"{profile_hash(profile)}.json").write_text(text, encoding="utf-8")


def _kept_profiles() -> Path:
    return data_folder() / "arduino-profiles"
