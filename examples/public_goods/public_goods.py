"""Four players each give part of a private endowment to a pot, which is doubled and shared."""

from dataclasses import dataclass

from looprig import FAINT_INK, Agent, Paragraph, Scene, Settings, Slider, Task, TextBox


class GameSettings(Settings):
    rounds: int = 5
    factor: float = 2.0


@dataclass(frozen=True)
class Round:
    round: int


@dataclass(frozen=True)
class Outcome:
    pot: int


@dataclass(frozen=True)
class Gift:
    seat: int
    endowment: int
    given: int


class PublicGoods(Task):
    settings_type, seat_counts = GameSettings, range(4, 5)
    tables = {"trials": Round, "outcomes": Outcome, "gifts": Gift}
    instructions = "What you give to the pot is doubled, and shared among all four."

    def __init__(self, stage, settings):
        super().__init__(stage, settings)
        self.round, self.points, self.chat = 0, [0.0] * 4, []
        self.endowments, self.given = [0] * 4, {}

    def start(self):
        if self.round == self.settings.rounds:
            self.stage.finish()
            return
        self.endowments = [100 + self.stage.random("endowments").below(900) for _ in range(4)]
        self.given = {}
        self.stage.begin_trial(Round(self.round))

    def on_answer(self, answer):
        if answer.name == "chat":
            self.chat.append((answer.seat, answer.value))
            return
        self.given[answer.seat] = answer.value
        self.stage.emit("gifts", Gift(answer.seat, self.endowments[answer.seat], answer.value))
        if len(self.given) == 4:
            pot = sum(self.given.values())
            for seat, given in self.given.items():
                self.points[seat] += self.endowments[seat] - given + self.settings.factor * pot / 4
            self.stage.end_trial(Outcome(pot))
            self.round += 1
            self.start()

    def score(self, seat):
        return self.points[seat]

    def state(self):
        return Round(self.round)

    def observe(self, seat):
        return None if seat in self.given else self.endowments[seat]

    def scene(self):
        return Scene.column(Paragraph(f"Round {self.round + 1}", size=3, align="center"))

    def scene_for(self, seat):
        own, points = self.endowments[seat], self.points[seat]
        move = Slider("give", low=0, high=own, caption=f"You have {own}. How much do you give?")
        if seat in self.given:
            move = Paragraph(f"You gave {self.given[seat]}. Please wait for the others.")
        lines = [Paragraph(f"Seat {who}: {text}") for who, text in self.chat[-4:]]
        heading = Paragraph(f"Round {self.round + 1}, with {points:g} points", colour=FAINT_INK)
        return Scene.column(heading, move, *lines, TextBox("chat", caption="Chat", longest=200))

    @staticmethod
    def measures(tables):
        return {"share_given": (tables["gifts"].given / tables["gifts"].endowment).mean()}


class Giver(Agent):
    period_s = 2

    def decide(self, endowment):
        return endowment and {"give": self.random.uniform(0.2, 0.8) * endowment}
