"""A task of a user's own that counts its subject's trials over all their sessions."""

from dataclasses import dataclass

from looprig import Agent, Scene, Settings, Task


class Counting(Settings):
    trials: int = 3
    trial_s: float = 0.05


@dataclass(frozen=True)
class Trial:
    ever: int


@dataclass(frozen=True)
class Outcome:
    is_skilled: bool


class Keeper(Task):
    settings_type, seat_counts, buttons = Counting, range(1, 3), ("go",)
    tables = {"trials": Trial, "outcomes": Outcome}  # noqa: RUF012

    def __init__(self, stage, settings):
        super().__init__(stage, settings)
        self.done, self.seen = 0, stage.memory.setdefault("seen", [])
        self.luck = stage.random("luck").below(1000)

    def start(self):
        if self.done == self.settings.trials:
            self.stage.finish()
            return
        self.stage.begin_trial(Trial(len(self.seen)))
        self.stage.after(self.settings.trial_s, self.end)

    def end(self):
        self.seen.append((self.done, self.luck))
        self.stage.end_trial(Outcome(len(self.seen) > 4))
        self.done += 1
        self.start()

    def state(self):
        return Trial(len(self.seen))

    def scene(self):
        return Scene(1, 1, ())


class Idle(Agent):
    def decide(self, view):
        return None
