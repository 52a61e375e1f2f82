"""The commands that take an experiment: demo, init, check, texts, run and simulate."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from looprig.cli.output import Json, report, say, telling_operator, warn
from looprig.cli.study import choose_session
from looprig.files import as_text, draft

if TYPE_CHECKING:
    from looprig.experiment.experiment import Experiment
    from looprig.live.run import Options

app = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="FILE", help="The experiment file.")]
Out = Annotated[Path | None, typer.Option(metavar="S.mcap", help="The session file to create.")]
Group = Annotated[int | None, typer.Option(metavar="G", help="Of a study, which names its file.")]
Headless = Annotated[
    bool, typer.Option("--headless", help="Open no browser, and wait for no screen.")
]
WebPort = Annotated[int | None, typer.Option(min=0, max=65535, help="The port of the pages.")]
Listen = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Open to the network at this IP address.")
]
Certificate = Annotated[
    Path | None, typer.Option(metavar="CERT.pem", help="Serve the pages over HTTPS.")
]
Key = Annotated[Path | None, typer.Option(metavar="KEY.pem", help="The certificate's private key.")]
PublicUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="How others reach the pages, as by a proxy.")
]


@app.command()
def demo(
    task: Annotated[str | None, typer.Argument(metavar="[TASK]")] = None,
    out: Annotated[Path | None, typer.Option(help="The session file to create.")] = None,
    headless: Headless = False,
    web_port: WebPort = None,
) -> None:
    """Play at once: you, a virtual board and agents."""
    from datetime import datetime

    from looprig.live.demo import demo_experiment
    from looprig.live.run import Options
    from looprig.live.web.site import Hosting

    with demo_experiment(task, headless) as experiment:
        out = out or Path(f"demo-{datetime.now():%Y%m%d-%H%M%S}.mcap")
        _run(experiment, Options(out, headless, hosting=Hosting(web_port)), as_json=False)


@app.command()
def init(
    task: Annotated[str, typer.Argument(metavar="TASK")],
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="TASK.toml")] = None,
    is_new: Annotated[
        bool, typer.Option("--new", help="Begin a task of your own; FILE is then its folder.")
    ] = False,
) -> None:
    """Write a commented experiment file, or a new task with its file and a test."""
    from looprig.experiment.paradigm import find_paradigm
    from looprig.experiment.skeleton import write_skeleton

    if is_new:
        code, experiment, test = write_skeleton(task, file or Path())
        say(f"Wrote {code}, {experiment} and {test}. Try: looprig check {experiment} --contract")
        return
    template, file = find_paradigm(task).template, file or Path(f"{task}.toml")
    with draft(file) as written:
        written.write(template.encode())
    say(f"Wrote {file}. Edit it, then: looprig run {file} --out session.mcap")


@app.command()
def check(
    file: File,
    contract: Annotated[
        bool, typer.Option("--contract", help="Also hold the task to the rules for all tasks.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check an experiment file and the rig that it names, and play one trial in simulation."""
    from collections import Counter

    from looprig.boards.rig import check_rig
    from looprig.experiment.experiment import Experiment
    from looprig.experiment.studies.study import Study, is_study
    from looprig.offline.checks.contract import check_contract
    from looprig.offline.checks.dry_run import LIMIT_S, dry_run
    from looprig.offline.checks.foresight import foresee
    from looprig.offline.checks.measures import check_measures

    study = Study.read(file) if is_study(file) else None
    experiment = study.base if study else Experiment.read(file)
    boards = check_rig(experiment, foresee(experiment).drives)
    examples = list(study.examples()) if study else [experiment]
    runs = [dry_run(example) for example in examples]
    check_measures(examples[0], file)
    cause = experiment.paradigm.why_replays_differ
    warn(f"a replay differs, at {run.difference}; {cause}" for run in runs if run.difference)
    warn(
        f"{answer.source} has answered {answer.name!r} with {answer.value!r}, "
        "which no control in its view took"
        for answer in runs[0].unheard
    )
    _warn_of_english(experiment)
    if contract:
        check_contract(file)

    sources = Counter(seat.source for seat in experiment.seats)
    seats = ", ".join(f"{count} {source}" for source, count in sources.items())
    lines = [f"{file} is ready: {experiment.file.task}, {len(experiment.seats)} seats ({seats})."]
    lines += [f"Board {name}: {board.id}, {board.firmware}" for name, board in boards.items()]
    is_whole = all(run.has_ended_a_trial for run in runs)
    played = (
        "One trial was simulated" if is_whole else f"No simulated trial ended within {LIMIT_S} s"
    )
    lines.append(f"{played}. The scenes were drawn, and the record was read back.")
    lines += ["The task keeps its contract."] if contract else []
    described = {name: board.model_dump(mode="json") for name, board in boards.items()}
    facts = {"task": experiment.file.task, "seats": len(experiment.seats), "boards": described}
    facts |= {
        "simulated_a_whole_trial": is_whole,
        "replays": not any(run.difference for run in runs),
    }
    report(as_json, facts, "\n".join(lines))


@app.command()
def texts(file: File) -> None:
    """Print all that participants read, as a table [texts] to put into the file and change."""
    import json

    from looprig.experiment.experiment import Experiment
    from looprig.experiment.studies.study import Study, is_study
    from looprig.experiment.texts import texts_of

    experiment = Study.read(file).base if is_study(file) else Experiment.read(file)
    pairs = (
        (english, experiment.words.text(english))
        for english in texts_of(experiment.paradigm, experiment.file.task)
    )
    lines = (" = ".join(json.dumps(text, ensure_ascii=False) for text in pair) for pair in pairs)
    print("\n".join(["[texts]", *lines]))


@app.command()
def run(
    file: File,
    out: Out = None,
    group: Group = None,
    again: Annotated[bool, typer.Option("--again", help="Run a group once more.")] = False,
    subject: Annotated[
        str | None, typer.Option(metavar="CODE", help="The code of the only person or animal.")
    ] = None,
    headless: Headless = False,
    broker: Annotated[
        str | None, typer.Option(metavar="mqtt[s]://[USER@]HOST:PORT", help="An outside broker.")
    ] = None,
    broker_ca: Annotated[
        Path | None, typer.Option(metavar="CA.pem", help="The certificate that vouches for it.")
    ] = None,
    listen: Listen = None,
    web_port: WebPort = None,
    certificate: Certificate = None,
    key: Key = None,
    public_url: PublicUrl = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="OLD.mcap", help="Continue an interrupted session.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a live session. Ctrl-C ends it, with a complete record."""
    from looprig.live.mqtt.broker import Address
    from looprig.live.run import Options
    from looprig.live.web.site import Hosting
    from looprig.offline.checks.measures import check_measures

    address = Address.parse(broker, broker_ca) if broker else None
    experiment, out = choose_session(file, group, out, again, resume, subject)
    if experiment.file.exclusions.measures and not resume:
        check_measures(experiment, file)
    _warn_of_english(experiment)
    hosting = Hosting(web_port, listen, certificate, key, public_url)
    _run(experiment, Options(out, headless, address, hosting, resume), as_json)


@app.command()
def simulate(
    file: File,
    out: Annotated[Path, typer.Option(metavar="S.mcap", help="The session file to create.")],
    group: Group = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**63 - 1)] = None,
    script: Annotated[
        Path | None, typer.Option(metavar="EDGES.csv", help="The task's signals and channels.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Play a session on a virtual clock. Agents take the people's seats."""
    from looprig.experiment.places.seats import AgentSeat
    from looprig.offline.script import script_player
    from looprig.offline.simulate import simulate

    experiment, out = choose_session(file, group, out, again=True)
    if seed is not None:
        experiment = experiment.with_seed(seed)
    people = [str(n) for n, seat in enumerate(experiment.seats) if not isinstance(seat, AgentSeat)]
    player = None
    if script:  # it takes the stand-in's place
        player, experiment = script_player(script, experiment), replace(experiment, stand_in=None)
    if people and experiment.stand_in:
        warn([f"{experiment.stand_in.agent} stands in for the person in seat {', '.join(people)}"])
    ending = simulate(experiment, out, player)
    seconds = ending.time_ns / 1e9
    facts = {
        "out": as_text(out),
        "reason": ending.reason,
        "seed": experiment.seed,
        "play_s": seconds,
    }
    report(as_json, facts, f"Wrote {out}: {seconds:.0f} s of play, seed {experiment.seed}.")
    if ending.reason != "finished":
        warn([f"the session ended early: {ending.reason}"])
        raise typer.Exit(1)


def _warn_of_english(experiment: "Experiment") -> None:
    from looprig.experiment.texts import untranslated

    if missing := untranslated(experiment.file):
        cure = "`looprig texts` lists all"
        warn([f"texts that stay in English: {len(missing)}, such as {missing[0]!r}; {cure}"])


def _run(experiment: "Experiment", options: "Options", as_json: bool) -> None:
    from looprig.live.run import run

    with telling_operator(as_json):
        outcome = run(experiment, options)
    facts = {"out": as_text(outcome.out), "reason": outcome.reason, "seed": outcome.seed}
    if outcome.is_normal or as_json:
        report(as_json, facts, f"The session is {outcome.reason}. Its record is {outcome.out}.")
    if not outcome.is_normal:
        warn([f"the session stopped: {outcome.reason}"])
        raise typer.Exit(1)
