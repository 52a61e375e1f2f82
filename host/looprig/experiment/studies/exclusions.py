"""Checks the rules of exclusion that an experiment file states against its task."""

from looprig.errors import choices
from looprig.experiment.paradigm import Paradigm
from looprig.experiment.schema.study import ExclusionsTable
from looprig.experiment.validation import PlaceError
from looprig.tables import catalogue


def check_exclusions(rules: ExclusionsTable, paradigm: Paradigm) -> None:
    """Raises PlaceError if the rules contradict each other, or name what the task lacks."""
    for reason in rules.keep:
        if reason in rules.trials:
            raise PlaceError("exclusions.keep", f"{reason} is also in exclusions.trials")
    if not rules.within:
        return
    own = (*paradigm.tables["trials"].columns, *paradigm.tables["outcomes"].columns)
    numeric = [column.name for column in (*own, *catalogue.OF_TRIALS) if column.type != "text"]
    for name in rules.within:
        if name not in numeric:
            problem = f"the trials have no such column of numbers; {choices(name, numeric)}"
            raise PlaceError(f"exclusions.within.{name}", problem)
