"""Each player's rounds, from sessions or from a table in the layout of the task's `steps`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from looprig.analysis.data import Data
from looprig.analysis.exclusions import Rule
from looprig.analysis.science import Reading
from looprig.analysis.trial_tables import by_participant
from looprig.core.maze import DEAD
from looprig.engine.task import Settings
from looprig.errors import InputError
from looprig.files import as_text
from looprig.tables.reader import MISSING, Table, read_table
from looprig.tasks.maze.items import FRUIT_DROPS, Items
from looprig.tasks.maze.layout import WAYS, Maze, Tile, maze_of, maze_text
from looprig.tasks.maze.models.recording import NONE, Recording
from looprig.tasks.maze.rules import MazeSettings
from looprig.tasks.maze.science.gaze import LOOKS, from_flags, from_samples
from looprig.tasks.maze.situation import MOODS, Situation

_GHOSTS = ("blinky", "clyde")
_NEEDED = [
    *("game", "round", "step", "pac_x", "pac_y", "pellets", "energizers"),
    *(f"{ghost}_{part}" for ghost in _GHOSTS for part in ("x", "y", "mode")),
]
_OPTIONAL = [
    *("monkey", "participant", "day", "session", "attempt", "practice", "lesson"),
    *("choice", "fruit", "fruit_kind", "pupil", *LOOKS),
]
_TILE = re.compile(r"0*(\d+):0*(\d+)(?::00)?")  # a spreadsheet takes one tile for a time of day
_OFF_SCREEN = 2


class TableOptions(Settings):
    """The options for reading a user's table of steps."""

    maze: str = Field(default="paper", description="Of a table: the maze's text file.")


def players(sources: Sequence[Data], options: TableOptions) -> dict[str, list[Recording]]:
    """Each person's rounds, of all their sessions."""
    found: dict[str, list[Recording]] = defaultdict(list)
    for data in sources:
        if data.experiment:
            rounds = list(session_rounds(data))
        else:
            rounds = list(_table_rounds(data, maze_of(maze_text(options.maze, Path()))))
        found[data.person] += (
            recording for recording in rounds if (recording.choices != NONE).any()
        )
    for name in (name for name, rounds in found.items() if not rounds):
        raise InputError(f"{name}: made no move of their own in the full game; leave it out")
    return found


def _has_no_move(data: Data) -> np.ndarray:
    tiles = data.tables["steps"].drop_duplicates(["attempt", "pac_x", "pac_y"])["attempt"]
    return ~data.trials["attempt"].isin(tiles[tiles.duplicated()]).to_numpy(bool)


RULES = (
    Rule("training", "it was a lesson of the training", lambda data: data.trials["lesson"].notna()),
    Rule("no_response", "the player never moved", _has_no_move),
)


def session_rounds(data: Data) -> Iterator[Recording]:
    """The rounds of a session that are not excluded."""
    maze, steps = maze_of(data.settings(MazeSettings).maze), data.tables["steps"]
    totals = steps["pellets"].astype(str).str.count(":").groupby(steps["game"]).max()
    by_attempt = steps.groupby("attempt")
    for trial in data.used_trials.to_dict("records"):
        rows = by_attempt.get_group(trial["attempt"])
        situations = _situations(rows, maze)
        gaze = from_samples(data.tables["gaze"], rows["time_s"].to_numpy(float), situations)
        label = {"day": data.name, "game": trial["game"], "round": trial["round"]}
        facts = {"was_caught": trial["result"] == "caught", "attempt": trial["attempt"]}
        yield Recording(label, maze, situations, totals[trial["game"]], gaze, **facts)


def _table_rounds(data: Data, maze: Maze) -> Iterator[Recording]:
    for _, game in data.tables["trials"].groupby(["day", "game"], sort=False):
        most = max(len(_tiles(text)) for text in game["pellets"])
        # Without its first round, a game is taken to be one of the paper's two sizes.
        total = most if game["round"].min() <= 1 else max(most, 69 if most <= 70 else 83)
        for _, rows in game.groupby(["round", "attempt"], sort=False):
            first = rows.iloc[0]
            label = {"day": first["day"], "game": int(first["game"]), "round": int(first["round"])}
            told = rows["choice"].to_numpy(int) if "choice" in rows else None
            place = None, int(first["attempt"]), int(first["trial"])
            situations = _situations(rows, maze)
            yield Recording(label, maze, situations, total, from_flags(rows), told, *place)


def _situations(rows: pd.DataFrame, maze: Maze) -> list[Situation]:
    def tiles(who: str) -> list[Tile | None]:
        places = rows[[f"{who}_x", f"{who}_y"]].to_numpy(float, na_value=np.nan).tolist()
        return [None if x != x else _on_screen(maze, x, y) for x, y in places]

    ghosts = zip(*map(tiles, _GHOSTS), strict=True)
    moods = zip(
        *([MOODS.get(mode, DEAD) for mode in rows[f"{who}_mode"]] for who in _GHOSTS), strict=True
    )
    eaten = (
        rows[["pellets", "energizers", "fruit", "fruit_kind"]].fillna("").itertuples(index=False)
    )
    parts = zip(tiles("pac"), ghosts, moods, eaten, strict=True)
    return [
        Situation(player or maze.start, at, mood, _items(*left)) for player, at, mood, left in parts
    ]


def _on_screen(maze: Maze, x: float, y: float) -> Tile:
    return min(max(int(x), 1), maze.width), min(max(int(y), 1), maze.height)


@lru_cache(maxsize=256)
def _tiles(text: str) -> tuple[Tile, ...]:
    return tuple((int(x), int(y)) for x, y in _TILE.findall(text))


@lru_cache(maxsize=16)
def _items(pellets: str, energizers: str, fruit: str, kind: str) -> Items:
    return Items(_tiles(pellets), _tiles(energizers), next(iter(_tiles(fruit)), None), kind or None)


def read(path: Path, options: TableOptions) -> Reading:
    """Reads and checks a user's table of steps. Raises InputError."""
    table, left_out = _in_earnest(read_table(path, _NEEDED, _OPTIONAL))
    maze = maze_of(maze_text(options.maze, Path()))
    columns: dict[str, object] = {name: table.numbers(name) for name in ("game", "round")}
    columns["day"] = table.labels("day") or table.labels("session") or as_text(path.stem)
    columns["attempt"] = table.numbers("attempt") if "attempt" in table.columns else 0
    for who in ("pac", *_GHOSTS):
        columns[f"{who}_x"], columns[f"{who}_y"] = _places(table, who, maze)
    columns |= {f"{who}_mode": _modes(table, who) for who in _GHOSTS}
    columns |= {
        name: _checked_tiles(table, name, maze) for name in ("pellets", "energizers", "fruit")
    }
    columns["fruit_kind"] = kinds = _words(table, "fruit_kind", [*FRUIT_DROPS])
    for row, fruit in enumerate(table.columns.get("fruit", [])):
        if _tiles(fruit) and not kinds[row]:
            raise table.error(row, "fruit", "it needs a fruit_kind")
    if "choice" in table.columns:
        columns["choice"] = [
            WAYS.index(way) if way else NONE for way in _words(table, "choice", WAYS)
        ]
    columns |= _eyes(table)
    names = table.labels("monkey") or table.labels("participant")
    within = ["day", "game", "round", "attempt"]
    return Reading(by_participant(table, names, "step", columns, within), left_out)


def _in_earnest(table: Table) -> tuple[Table, dict[str, int]]:
    """Drops the rows of practice and training, and counts how many of each it dropped."""
    left_out: dict[str, int] = {}
    for column, reason in (("practice", "practice"), ("lesson", "training")):
        is_kept = [
            cell.lower() in (*MISSING, "0", "false") for cell in table.columns.get(column, [])
        ]
        if is_kept and not any(is_kept):
            raise InputError(f"{table.path}: has only practice and training")
        if not all(is_kept):
            table, left_out[reason] = table.only(is_kept), is_kept.count(False)
    return table, left_out


def _modes(table: Table, ghost: str) -> list[str]:
    modes = _words(table, f"{ghost}_mode", [*MOODS])
    for row, x in enumerate(table.columns[f"{ghost}_x"]):
        if x.lower() not in MISSING and not modes[row]:
            raise table.error(row, f"{ghost}_mode", "a ghost that has a place needs one")
    return modes


def _eyes(table: Table) -> dict[str, list[float]]:
    names = [name for name in LOOKS if name in table.columns]
    if names and (lacking := [name for name in LOOKS if name not in names]):
        raise InputError(f"{table.path}: has {names[0]}, so it needs {', '.join(lacking)} too")
    looks = {name: table.numbers(name, may_lack=True) for name in names}
    for name, flags in looks.items():
        for row in (row for row, flag in enumerate(flags) if flag < 0 or flag > 1):
            raise table.error(row, name, "use 1 for a look, and 0 for none")
    has_pupil = "pupil" in table.columns
    return looks | ({"pupil": table.numbers("pupil", may_lack=True)} if has_pupil else {})


def _places(table: Table, who: str, maze: Maze) -> tuple[list[float], list[float]]:
    xs, ys = (table.numbers(f"{who}_{axis}", may_lack=who != "pac") for axis in "xy")
    allowed = frozenset(maze.floor) if who == "pac" else maze.index
    for row, (x, y) in enumerate(zip(xs, ys, strict=True)):
        if x != x and y != y:
            continue
        is_near = (
            x % 1 == y % 1 == 0
            and -_OFF_SCREEN < x <= maze.width + _OFF_SCREEN
            and 0 < y <= maze.height
        )
        if not is_near or _on_screen(maze, x, y) not in allowed:
            raise table.error(
                row, f"{who}_x", f"with y {y:g} that is no tile; is it another --maze?"
            )
    return xs, ys


def _words(table: Table, column: str, known: Sequence[str]) -> list[str]:
    cells = [cell.lower() for cell in table.columns.get(column, [""] * len(table.lines))]
    for row in (row for row, cell in enumerate(cells) if cell not in MISSING and cell not in known):
        raise table.error(row, column, f"use one of: {', '.join(known)}")
    return ["" if cell in MISSING else cell for cell in cells]


def _checked_tiles(table: Table, column: str, maze: Maze) -> list[str]:
    cells, floor = table.columns.get(column, [""] * len(table.lines)), frozenset(maze.floor)
    for text in dict.fromkeys(cell for cell in cells if cell.lower() not in MISSING):
        if not all(map(_TILE.fullmatch, text.split())) or not floor.issuperset(_tiles(text)):
            raise table.error(
                cells.index(text), column, "write tiles of the maze's floor, like 2:6 7:9"
            )
    return cells
