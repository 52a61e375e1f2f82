"""Makes a session's header, and tells what a header says of the task's tables."""

import platform
import time
from importlib.metadata import version
from typing import Literal

from looprig.engine.declarations import About, declare_column
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import find_paradigm, installed_tasks
from looprig.experiment.schema.file import ExperimentFile
from looprig.record.format.entries import FORMAT, Header
from looprig.record.format.lags import Lags
from looprig.tables.columns import Table


def new_header(
    experiment: Experiment,
    mode: Literal["live", "simulated"],
    started_ns: int,
    resumed: Header | None = None,
    given_ml: float = 0,
    lags: Lags | None = None,
) -> Header:
    """The first entry of a new record."""
    declarations = experiment.paradigm.tables
    return Header(
        format=FORMAT,
        mode=mode,
        resumes=resumed and resumed.started_unix_ns,
        given_ml=given_ml,
        lags=lags,
        started_ns=started_ns,
        started_unix_ns=time.time_ns(),
        experiment=ExperimentFile.model_validate(experiment.document()),
        rules_sha256=experiment.paradigm.fingerprint,
        sources=experiment.sources,
        tables={name: table.names for name, table in declarations.items()},
        declarations=declarations,
        varying_settings=list(experiment.paradigm.task.varying_settings),
        versions={
            "looprig": version("looprig"),
            "python": platform.python_version(),
            "system": f"{platform.system()} {platform.machine()}",
        },
    )


def declarations_of(header: Header) -> dict[str, Table]:
    """Format 1 has only the columns' names. An installed task can tell the rest."""
    if header.declarations:
        return header.declarations
    task = header.experiment.task
    installed = find_paradigm(task).tables if task in installed_tasks() else {}
    tables: dict[str, Table] = {}
    for name, columns in header.tables.items():
        if name in installed and installed[name].names == columns:
            tables[name] = installed[name]
        else:
            unknown = (declare_column(name, column, "any", About()) for column in columns)
            tables[name] = Table("", tuple(unknown))
    return tables
