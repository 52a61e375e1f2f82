"""The commands that take a study file."""

import os
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from looprig.cli.output import Cores, Json, Scheduler, report, say, warn
from looprig.errors import InputError, choices
from looprig.files import as_text, filling, make_folder
from looprig.tables.text import aligned

if TYPE_CHECKING:
    from looprig.experiment.experiment import Experiment

app = typer.Typer(
    help="Plan a study of several groups, and try it on models.", no_args_is_help=True
)

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY.toml")]
_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_ENOUGH_POWER = 0.8


@app.command()
def plan(file: StudyFile, as_json: Json = False) -> None:
    """Allot the groups to conditions and the agents to seats, or show the plan that there is."""
    from looprig.experiment.studies import allocation
    from looprig.experiment.studies.study import Study
    from looprig.offline.checks.measures import check_measures
    from looprig.record.takes import takes_of

    study = Study.read(file)
    path, groups, size = allocation.plan_path(study), study.table.groups, len(study.conditions)
    if is_new := not path.exists():
        allotted = list(islice(allocation.allot(study, study.base.seed), groups))
        check_measures(study.experiment(allotted[0]), study.path)
        allocation.write_plan(study, allotted)
    planned = allocation.read_plan(study).values()
    if len(planned) != groups:
        warn([f"{path} has {len(planned)} groups, not {groups}; add rows to it, or delete it"])
    elif groups % size:
        warn([f"{groups} groups cannot be shared evenly among {size} conditions"])
    takes = takes_of([study.folder], study.name)
    states = {take.group: "running" if take.is_running else "run" for take in takes}
    rows = [
        [*map(str, allocation.as_row(group)), states.get(group.number, "")] for group in planned
    ]
    text = (
        f"{aligned([[*allocation.COLUMNS, ''], *rows])}\n\n{'Wrote' if is_new else 'From'} {path}."
    )
    facts = [dict(zip(allocation.COLUMNS, vars(group).values(), strict=True)) for group in planned]
    report(as_json, {"plan": as_text(path), "groups": facts}, text)


@app.command()
def simulate(
    file: StudyFile,
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the session files.")],
    cores: Cores = None,
) -> None:
    """Play every planned group on a virtual clock, with models in the people's seats."""
    from looprig.analysis.workers import Workers
    from looprig.experiment.studies.allocation import read_plan
    from looprig.experiment.studies.study import Study
    from looprig.offline.simulate import simulate_group

    study = Study.read(file)
    if os.path.realpath(to) == os.path.realpath(study.folder):
        raise InputError(f"--to {to}: is the folder of the study's real data; choose another")
    groups = read_plan(study).values()
    with filling(to) as folder, Workers(cores) as workers:
        jobs = [(file, group, folder / study.file_of(group.number).name) for group in groups]
        workers.map(simulate_group, jobs, "Simulating")
    say(f"Wrote {len(jobs)} sessions into {to}.")


@app.command()
def power(
    file: StudyFile,
    measure: Annotated[str | None, typer.Option(help="By default, the study's own.")] = None,
    between: Annotated[
        str | None, typer.Option(metavar="A,B", help="By default, all conditions.")
    ] = None,
    runs: Annotated[int, typer.Option(min=5, max=900, help="Simulated groups of each.")] = 40,
    extra_sd: Annotated[
        float, typer.Option(min=0, max=1e9, help="By how much real groups vary beyond the models'.")
    ] = 0,
    as_json: Json = False,
    cores: Cores = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate how many groups it takes to find the conditions' difference."""
    from looprig.analysis.workers import Workers
    from looprig.experiment.studies.study import Study
    from looprig.offline.power import power, simulate_pool

    study = Study.read(file)
    names = [*dict.fromkeys(map(str.strip, between.split(",")))] if between else [*study.conditions]
    for name in set(names) - set(study.conditions):
        raise InputError(f"--between: no condition {name!r}; {choices(name, study.conditions)}")
    if len(names) < 2 or extra_sd != extra_sd:
        raise InputError("a contrast needs two conditions or more, and a number for --extra-sd")
    with Workers(cores, scheduler) as workers:
        measure, pool = simulate_pool(study, names, runs, measure, workers)
    # Beyond a quarter of the pool, its own chance differences would pass for an effect.
    powers = {size: power(pool, size, extra_sd) for size in _SIZES if size <= max(2, runs // 4)}
    needed = next((size for size, power in powers.items() if power >= _ENOUGH_POWER), None)
    spread = {
        name: {"mean": values.mean(), "sd": values.std(ddof=1)} for name, values in pool.items()
    }
    means = [[name, f"{facts['mean']:.4g}", f"{facts['sd']:.2g}"] for name, facts in spread.items()]
    rows = [[str(size), str(size * len(names)), f"{power:.0%}"] for size, power in powers.items()]
    advice = (
        f"{needed} groups in each condition give"
        if needed
        else "Raise --runs to try more groups for"
    )
    tables = [["Condition", measure, "SD"], *means], [["Each", "Groups", "Power"], *rows]
    text = "\n\n".join([*map(aligned, tables), f"{advice} 80% power at the 5% level."])
    facts = {
        "measure": measure,
        "conditions": spread,
        "power": powers,
        "needed_per_condition": needed,
    }
    report(as_json, facts, text)


def choose_session(
    file: Path,
    group: int | None,
    out: Path | None,
    again: bool,
    resume: Path | None = None,
    subject: str | None = None,
) -> tuple["Experiment", Path]:
    """The experiment of a file or of one of a study's groups, and where its record is to go."""
    from looprig.experiment.experiment import Experiment
    from looprig.experiment.places.placement import Placement
    from looprig.experiment.studies.allocation import plan_path, read_plan
    from looprig.experiment.studies.study import Study, is_study
    from looprig.record.takes import take_number, takes_of

    if not is_study(file):
        if group is not None or out is None:
            raise InputError(f"{file}: is no study, so it needs --out and takes no --group")
        return Experiment.read(file, Placement(subject)), out
    if subject is not None:
        raise InputError(f"{file}: is a study, whose plan gives the codes; leave out --subject")
    study = Study.read(file)
    if group not in (groups := read_plan(study)) or group is None:
        raise InputError(f"{file}: is a study; add --group and a number from {plan_path(study)}")
    folders = [study.folder, *([out.parent] if out else [])]
    earlier = takes_of(folders, study.name, group)
    if earlier and not (again or resume):
        if running := [take.path for take in earlier if take.is_running]:
            raise InputError(f"group {group} is being run now, as {running[0]}; take another group")
        raise InputError(
            f"group {group} has been run, as {earlier[0].path}; add --resume or --again"
        )
    if out is None:
        make_folder(study.folder)
        out = next(
            path for number in count(1) if not os.path.lexists(path := study.file_of(group, number))
        )
    take = take_number(resume) if resume else max((take.number for take in earlier), default=0) + 1
    return study.experiment(groups[group], take), out
