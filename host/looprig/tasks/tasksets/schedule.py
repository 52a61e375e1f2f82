"""Draws a day's episodes and trials."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Annotated

from looprig import About, Random
from looprig.tasks.tasksets.design import MAPPINGS, Day, Design, Mapping, are_disjoint

TRAP_CHANCE = 0.1
SWAP_STEP = 29
_LENGTHS = [*range(36, 55, 3)] * 3
_A, _B, _C, _D = range(4)


@dataclass(frozen=True, slots=True)
class Trial:
    """A trial: one digit, to be answered with one of four buttons."""

    trial: Annotated[int, About("The trial, from 0")]
    day: Annotated[int, About("The day of the experiment: 1 or 2")]
    episode: Annotated[int, About("The stretch of trials with one mapping, from 0")]
    step: Annotated[int, About("The trial of the episode, from 1")]
    condition: Annotated[str, About("The kind of episode, such as `recurrent` or `open`")]
    digit: Annotated[int, About("The digit that is shown")]
    colour: Annotated[int | None, About("Its colour, from 1, if the schedule has colours")]
    correct_button: Annotated[int, About("The button that the mapping wants, from 1")]
    trap: Annotated[bool, About("The feedback lies")]


@dataclass(frozen=True)
class _Episode:
    """Its colours are roles: the one before the swap, and the one after."""

    condition: str
    mapping: Mapping
    colours: tuple[int, int] | None = None


def draw_trials(design: Design, days: list[Day], seed: int) -> list[Trial]:
    """A day comes out the same alone as with the other."""
    trials: list[Trial] = []
    for day in days:
        random = Random(seed, f"{day.kind} day {day.number} of participant {design.participant}")
        episodes = _episodes(design, day, random)
        extra = [36, 42, 48, 54] if len(episodes) == 25 else [36, 45, 54]
        lengths = random.shuffled(_LENGTHS + extra)
        for number, (episode, length) in enumerate(zip(episodes, lengths, strict=True)):
            for step, which in enumerate(random.shuffled([0, 1, 2] * (length // 3)), start=1):
                colour = episode.colours and design.colour(episode.colours[step >= SWAP_STEP])
                place = len(trials), day.number, number, step, episode.condition
                trap = random.uniform() < TRAP_CHANCE
                trials.append(
                    Trial(*place, day.digits[which], colour, episode.mapping[which] + 1, trap)
                )
    return trials


def _episodes(design: Design, day: Day, random: Random) -> list[_Episode]:
    family, turns_of_c = design.family, count()

    def cued(condition: str, which: int) -> _Episode:
        if which != _C:
            return _Episode(condition, family[which], (which + 1, which + 1))
        turn = next(turns_of_c)
        first = 3 + turn % 2
        return _Episode(condition, family[_C], (first, 7 - first if turn % 4 >= 2 else first))

    match day.kind:
        case "open":
            return [_Episode("open", mapping) for mapping in _tour(random)]
        case "recurrent":
            return [_Episode(day.kind, family[which]) for which in _circuit(3, 4, random)]
        case "four-recurrent":
            return [_Episode(day.kind, family[which]) for which in _circuit(4, 2, random)[:-1]]
        case "cued":
            return [cued("cued", which) for which in _circuit(3, 4, random)]
        case "transfer":
            rehearsal = _circuit(3, 2, random)
            tests = {
                _A: _Episode("transfer", family[_A], (5, 5)),
                _B: _Episode("transfer", family[_B], (6, 6)),
                _D: _Episode("open", family[_D], (7, 7)),
            }
            return [cued("rehearsal", which) for which in rehearsal] + [
                tests.get(which) or cued("control", which)
                for which in _without_repeats(rehearsal[-1], random)
            ]


def _circuit(size: int, times: int, random: Random) -> list[int]:
    """A closed walk that takes each transition so many times, by Hierholzer's method."""
    exits = [random.shuffled([to for to in range(size) if to != at] * times) for at in range(size)]
    path, walk = [random.below(size)], list[int]()
    while path:
        if exits[path[-1]]:
            path.append(exits[path[-1]].pop())
        else:
            walk.append(path.pop())
    return walk


def _tour(random: Random) -> list[Mapping]:
    """Through all the mappings and back, from each to one that is disjoint from it."""

    def walk() -> Iterator[Mapping]:
        unused = random.shuffled(MAPPINGS)
        yield (last := unused.pop())
        while partners := [mapping for mapping in unused if are_disjoint(last, mapping)]:
            unused.remove(last := partners[random.below(len(partners))])
            yield last

    while True:
        tour = list(walk())
        if len(tour) == len(MAPPINGS) and are_disjoint(tour[-1], tour[0]):
            return [*tour, tour[0]]


def _without_repeats(last: int, random: Random) -> list[int]:
    while True:
        order = random.shuffled([_C] * 4 + [_A, _B] * 3 + [_D] * 2)
        if all(one != other for one, other in pairwise([last, *order])):
            return order
