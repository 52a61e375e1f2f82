"""Small experiments, and engines that a test steps by hand."""

import tomllib

from looprig.engine.inputs import Edge, Play, Seating, Tick
from looprig.engine.stage import to_ns
from looprig.experiment.experiment import Experiment


def game(seats="", agents=8, seed=7, more="", model="thompson", **settings):
    """The text of a quick NeuronGame; `seats` come before the agents."""
    quick = {"batches": 2, "trials_per_batch": 2, "countdown_s": 0.2, "step_px": 40.0}
    lines = "".join(f"{key} = {value!r}\n" for key, value in (quick | settings).items())
    seats += f'[[seats]]\nagent = "{model}"\ncount = {agents}\n' if agents else ""
    return f'task = "neurongame"\nrig = "test"\nseed = {seed}\n[settings]\n{lines}{more}\n{seats}'


def board_seats(name, *buttons):
    seats = "".join(f'[[seats]]\nboard = "{name}"\nbutton = {button}\n' for button in buttons)
    return f'[boards.{name}]\nport = "{name}"\n{seats}'


KEY_SEAT = '[[seats]]\nkey = "Space"\n'


def experiment(text):
    return Experiment.from_document(tomllib.loads(text), "test.toml")


def alone(task, agent, seed=3, parameters=None, **settings):
    """A task for one, played by an agent."""
    seats = [{"agent": agent, "parameters": parameters or {}}]
    document = {"task": task, "seed": seed, "settings": settings, "seats": seats}
    return Experiment.from_document(document, f"{task}.toml")


def tiny(paradigm, **settings):
    document = {"task": "tiny", "seed": 3, "settings": settings, "seats": [{"agent": "responder"}]}
    return Experiment.from_document(document, "tiny.toml", paradigm)


class ByHand:
    """An engine whose seats the test holds, started at time 0. Times are in seconds."""

    def __init__(self, experiment):
        self.engine = experiment.engine()
        self.task = self.engine.task
        self.steps = []
        for seat in range(len(experiment.seats)):
            self.at(0, Seating(seat, "human", "hand"))
        self.at(0, Play())

    def at(self, seconds, input=None):
        self.steps.append(self.engine.step(to_ns(seconds), input or Tick()))
        return self.steps[-1]

    def edge(self, made_s, seat=0, value=1, source="hand"):
        return Edge(seat, self.task.buttons[0], value, source, to_ns(made_s))

    def press(self, made_s, seat=0, arrives_s=None):
        return self.at(arrives_s or made_s, self.edge(made_s, seat))

    def rows(self, table):
        rows = (row for step in self.steps for row in step.rows if row.table == table)
        return [self.task.tables[table](**row.values) for row in rows]


def task_sets(code=None, more="", **settings):
    """The text of a short task-set session for a person."""
    lines = "".join(f"{key} = {value!r}\n" for key, value in ({"trials": 12} | settings).items())
    seat = '[[seats]]\nkey = ["D", "F", "J", "K"]\n' + (f'participant = "{code}"\n' if code else "")
    return f'task = "tasksets"\nseed = 1\n[settings]\n{lines}closing_test = false\n{more}\n{seat}'


def phones(*codes):
    return "".join(f'[[seats]]\nphone = true\nparticipant = "{code}"\n' for code in codes)


def gamepads(*codes):
    """People who have no display of their own."""
    return "".join(
        f'[[seats]]\ngamepad = {n}\nparticipant = "{code}"\n' for n, code in enumerate(codes)
    )
