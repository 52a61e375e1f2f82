"""Whether a deployment keeps a board's profile. The rule is the same for a Pico and an Arduino."""

from collections.abc import Callable

from looprig.boards.tools.profile import Profile
from looprig.errors import InputError


def profile_to_put(
    port: str,
    present: str | None,
    given: Profile | None,
    may_replace: bool,
    tell: Callable[[str], None],
) -> Profile | None:
    """The given profile, or None if the board keeps the one that it has, named `present`.

    Raises InputError if there is neither.
    """
    if given is None:
        if present is None:
            raise InputError(f"{port}: has no profile to keep; give one with --profile")
        return None
    if present in (None, given.name):
        return given
    if may_replace:
        tell(f"{port}: its profile {present} is replaced by {given.name}")
        return given
    tell(f"{port}: keeps its profile {present}; to change it, add --replace-profile")
    return None
