"""Keeps a session's pictures and sounds under their hashes, which is all that a page is told."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from looprig.engine.display.scene import Image, Scene, Sound
from looprig.errors import InputError
from looprig.experiment.archive import Archive, FileUsed, existing, portable
from looprig.files import read_bytes
from looprig.media.arrays import png_of, wav_of

PICTURES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".svg": "image/svg+xml",
}
SOUNDS = {".wav": "audio/wav", ".mp3": "audio/mpeg", ".ogg": "audio/ogg"}
LARGEST_MB, ALL_MB, MOST_FILES = 50, 500, 5000
_PASSING_ARRAYS = 256  # of those that were not announced, so many are kept
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Medium:
    """`key` is the hash of its content, with the suffix of its kind."""

    name: str
    key: str
    media_type: str
    content: bytes


class MediaStore:
    """Pages load the `announced` before the start. All are kept in memory."""

    def __init__(self, folder: Path | None, archive: Archive) -> None:
        self.announced: dict[str, Medium] = {}
        self._folder, self._archive = folder, archive
        self._files: dict[str, Medium] = {}  # by name
        self._arrays: dict[str, Medium] = {}  # by the hash of their values, the newest last
        self._by_key: dict[str, Medium] = {}
        self._most_arrays, self._has_mentioned = _PASSING_ARRAYS, False

    def get(self, key: str) -> Medium | None:
        """Only what the session has announced or shown."""
        return self.announced.get(key) or self._by_key.get(key)

    def every(self) -> list[Medium]:
        """All that it has been asked for."""
        return list((self.announced | self._by_key).values())

    def announce(self, part: Image | Sound) -> None:
        """Raises InputError if its file is missing, or beyond a limit."""
        medium = self._medium_of(part)
        self.announced[medium.key] = medium

    def with_keys(self, scene: Scene) -> Scene:
        """The scene for a page, with a key in place of each name and each array."""
        if not any(isinstance(part, Image | Sound) for part in (*scene.shapes, *scene.tones)):
            return scene

        def keyed(part: Any) -> Any:
            is_medium = isinstance(part, Image | Sound)
            return replace(part, source=self._medium_of(part).key) if is_medium else part

        shapes, tones = tuple(map(keyed, scene.shapes)), tuple(map(keyed, scene.tones))
        return replace(scene, shapes=shapes, tones=tones)

    def make_room(self, scenes: Sequence[Scene]) -> None:
        """A page loads all of a sequence before it shows any, so none of that may be forgotten."""
        parts = (part for scene in scenes for part in (*scene.shapes, *scene.tones))
        count = sum(isinstance(part, Image | Sound) for part in parts)
        self._most_arrays = max(self._most_arrays, _PASSING_ARRAYS + min(count, MOST_FILES))

    def mention_the_unannounced(self, keyed: Sequence[Scene]) -> None:
        """Tells the operator, once, why these scenes make their slides wait."""
        parts = (part for scene in keyed for part in (*scene.shapes, *scene.tones))
        keys = {part.source for part in parts if isinstance(part, Image | Sound)}
        if keys - self.announced.keys() and not self._has_mentioned:
            self._has_mentioned = True
            _log.warning(
                "Slides wait for pictures or sounds that the task's media() does not list."
            )

    def _medium_of(self, part: Image | Sound) -> Medium:
        if isinstance(part.source, str | PathLike):
            return self._file(
                portable(part.source), PICTURES if isinstance(part, Image) else SOUNDS
            )
        if hasattr(part.source, "dtype"):
            return self._array(part)
        kind, found = type(part).__name__, type(part.source).__name__
        raise TypeError(f"{kind} begins with a file's name or a NumPy array, not with a {found}")

    def _file(self, name: str, media_types: dict[str, str]) -> Medium:
        if (suffix := Path(name).suffix.lower()) not in media_types:
            kinds, name = ", ".join(media_types), "" if name == "." else name
            raise ValueError(f"{name!r} is not the name of a file of the kind {kinds}")
        if name not in self._files:
            content = read_bytes(existing(self._folder or Path(), name), LARGEST_MB)
            size = len(content) + sum(len(medium.content) for medium in self._files.values())
            if size > ALL_MB * 1_000_000 or len(self._files) >= MOST_FILES:
                raise InputError(
                    f"{name}: with it, the media are over {ALL_MB} MB or {MOST_FILES} files"
                )
            self._files[name] = medium = self._keep(name, suffix, content)
            self._archive.note(FileUsed(name, medium.key.removesuffix(suffix), len(content)))
        return self._files[name]

    def _array(self, part: Image | Sound) -> Medium:
        array, rate_hz = part.source, part.rate_hz if isinstance(part, Sound) else 0
        form = repr((array.shape, array.dtype, rate_hz)).encode()
        values = hashlib.sha256(form + array.tobytes()).hexdigest()
        if not (medium := self._arrays.pop(values, None)):
            suffix, content = (
                (".wav", wav_of(array, rate_hz)) if rate_hz else (".png", png_of(array))
            )
            if len(content) > LARGEST_MB * 1_000_000:
                raise ValueError(f"as a file, this array is over the limit of {LARGEST_MB} MB")
            medium = self._keep("an array", suffix, content)
        self._arrays[values] = self._by_key[medium.key] = medium
        if len(self._arrays) > self._most_arrays:
            self._by_key.pop(self._arrays.pop(next(iter(self._arrays))).key, None)
        return medium

    def _keep(self, name: str, suffix: str, content: bytes) -> Medium:
        key = hashlib.sha256(content).hexdigest() + suffix
        self._by_key[key] = Medium(name, key, (PICTURES | SOUNDS)[suffix], content)
        return self._by_key[key]
