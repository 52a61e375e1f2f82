"""Finds what cannot be true in a subject's history, and what is unlikely."""

from collections.abc import Iterator
from itertools import pairwise

from looprig.subjects.history import Day, History

_WEIGHT_HOLDS_DAYS = 30
_USUAL_CHANGE, _MORE_A_DAY = 0.1, 0.02  # of the weight: overnight, and for each further day
_USUAL_DRINK = 0.25  # of the weight, in a day
_USUAL_ML = 50  # in a day, for a subject whose weight is unknown


def impossibilities(history: History) -> Iterator[str]:
    """A millilitre counts as a gram."""
    code, born = history.code, history.born
    visited = {run.day for run in history.runs}
    for day in history.days:
        if born and day.day < born and (day.weight_g or day.total_ml or day.day in visited):
            yield f"{code} would have an entry for {day.day}, before its birth on {born}"
        if (weight_g := _weight_near(history, day)) and day.total_ml > weight_g:
            had = f"{day.total_ml:.6g} ml on {day.day}"
            yield f"{code} would have had {had}, more than its weight of {weight_g:g} g"


def doubts(history: History) -> Iterator[str]:
    """Each of them may be true, and is more often a slip."""
    code = history.code
    weights_g = [(day.day, day.weight_g) for day in history.days if day.weight_g]
    for (first, first_g), (second, second_g) in pairwise(weights_g):
        change = second_g / first_g - 1
        if abs(change) > _USUAL_CHANGE + _MORE_A_DAY * ((second - first).days - 1):
            how = f"{'gained' if change > 0 else 'lost'} {abs(change):.0%}"
            yield f"{code} has {how}, from {first_g:g} g on {first} to {second_g:g} g on {second}"
    for day in history.days:
        had = f"{code} has had {day.total_ml:.6g} ml on {day.day}"
        weight_g = _weight_near(history, day)
        if weight_g and day.total_ml > _USUAL_DRINK * weight_g:
            yield f"{had}, which is {day.total_ml / weight_g:.0%} of its weight"
        elif not weight_g and day.total_ml > _USUAL_ML:
            yield f"{had}, and there is no weight to tell whether it can drink so much"


def _weight_near(history: History, day: Day) -> float | None:
    by_distance = {
        abs(other.day - day.day).days: other.weight_g for other in history.days if other.weight_g
    }
    nearest = min(by_distance, default=_WEIGHT_HOLDS_DAYS + 1)
    return by_distance[nearest] if nearest <= _WEIGHT_HOLDS_DAYS else None
