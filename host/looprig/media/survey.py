"""Finds the pictures, sounds and policies that a session will need, before it starts."""

import ast
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from looprig.engine.display.scene import Image, Sound
from looprig.engine.engine import TaskError
from looprig.engine.inputs import Play
from looprig.engine.task import defines
from looprig.errors import InputError
from looprig.experiment.archive import Archive, portable
from looprig.experiment.experiment import Experiment
from looprig.experiment.own.own_sources import syntax_of
from looprig.experiment.own.policy import LARGEST_POLICY_MB
from looprig.media.store import PICTURES, SOUNDS, MediaStore


def survey(experiment: Experiment, archive: Archive) -> MediaStore:
    """Raises InputError for a file that is missing, with where it is named."""
    store, file = MediaStore(experiment.folder, archive), experiment.file
    for name in experiment.policy_files:
        archive.name_by_hash(name, LARGEST_POLICY_MB)
    for page in (*file.before, *file.after):
        if page.picture:
            if not page.picture.lower().endswith(tuple(PICTURES)):
                raise InputError(f"{page.picture}: a page's picture must be PNG, JPEG or SVG")
            store.announce(Image(page.picture))
    task = experiment.paradigm.task
    if defines(task, "media"):
        for item in task.media(_started(experiment, archive)):
            store.announce(item if isinstance(item, Image | Sound) else _part_for(item))
        return store
    trees = {name: syntax_of(source) for name, source in experiment.paradigm.sources.items()}
    if any(map(_makes_media, trees.values())):
        _started(experiment, archive)
        named = _texts_in(experiment.settings.model_dump(mode="json"))
        places = dict.fromkeys(named, "the settings") | dict(_constants(trees)) | archive.cells
        _announce_named(store, experiment.folder or Path(), places)
    return store


def _started(experiment: Experiment, archive: Archive) -> Any:
    """A task of its own for this, which has read the tables that it begins with."""
    engine = experiment.engine(archive)
    try:
        engine.step(0, Play())
    except TaskError as failure:
        raise failure.error from None
    return engine.task


def _announce_named(store: MediaStore, folder: Path, places: Mapping[str, str]) -> None:
    """The task may put a folder's name in front of a file's, so those are searched too."""

    @cache
    def below() -> list[str]:
        paths = (path for pattern in ("*/*", "*/*/*") for path in folder.glob(pattern))
        return [path.relative_to(folder).as_posix() for path in paths]

    for text, place in places.items():
        if not text.lower().endswith((*PICTURES, *SOUNDS)) or any(
            character in text for character in "\n\0*{%"
        ):
            continue
        if not Path(name := portable(text)).suffix or len(name) > 255:
            continue
        is_there = (folder / name).is_file()
        found = [] if is_there else [path for path in below() if path.endswith(f"/{name}")]
        try:
            for path in found or [name]:
                store.announce(_part_for(path))
        except InputError as error:
            cure = "If the task does not use it, list what it uses in its method media()"
            raise InputError(f"{error} (it is named in {place}). {cure}") from None


def _part_for(source: Any) -> Image | Sound:
    is_array = hasattr(source, "dtype")
    is_sound = source.ndim == 1 if is_array else Path(source).suffix.lower() in SOUNDS
    return Sound(source) if is_sound else Image(source)


def _makes_media(tree: ast.AST) -> bool:
    called = (ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call))
    return any(name.rpartition(".")[2] in ("Image", "Sound") for name in called)


def _constants(trees: Mapping[str, ast.AST]) -> Iterator[tuple[str, str]]:
    """Each text in the code that is whole, and no part of an f-string or a sum, with its place."""
    for file, tree in trees.items():
        joins = (node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr | ast.BinOp))
        parts = {part for join in joins for part in ast.iter_child_nodes(join)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in parts:
                yield node.value, f"{file}, line {node.lineno}"


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(member)
