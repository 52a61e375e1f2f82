"""The tables of an experiment file with what participants read, answer and earn."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from looprig.engine.display.controls import LONGEST_TEXT, MOST_OPTIONS
from looprig.engine.task import Settings
from looprig.experiment.schema.values import Name, ShortText


class QuestionTable(Settings):
    """A closing question, with the options to choose from."""

    text: Annotated[str, Field(min_length=1, max_length=500)]
    options: list[Annotated[str, Field(min_length=1, max_length=20)]] = Field(
        min_length=2, max_length=20
    )


class PageTable(Settings):
    """A page of instructions, or a question if it has `options`, a `scale` or is `typed`."""

    text: Annotated[str, Field(min_length=1, max_length=4000)]
    picture: ShortText | None = None
    name: Name | None = None
    options: list[
        Annotated[str, Field(min_length=1, max_length=200)]
        | Annotated[int, Field(ge=-(10**9), le=10**9)]
    ] = Field(default=[], max_length=MOST_OPTIONS)
    scale: Annotated[list[int | float], Field(min_length=2, max_length=2)] | None = None
    step: Annotated[int | float, Field(gt=0)] | None = None
    ends: Annotated[list[ShortText], Field(min_length=2, max_length=2)] | None = None
    typed: bool = False
    longest: int = Field(default=500, ge=1, le=LONGEST_TEXT)
    optional: bool = False

    @model_validator(mode="after")
    def _asks_in_one_way(self) -> Self:
        if bool(self.options) + bool(self.scale) + self.typed > 1:
            raise ValueError("a page has only one of options, scale and typed")
        if (self.step or self.ends) and not self.scale:
            raise ValueError("step and ends belong to a scale, such as scale = [1, 7]")
        if self.scale and not -1e9 <= self.scale[0] < self.scale[1] <= 1e9:
            raise ValueError("scale has the lowest value and then the highest, within a billion")
        if len(set(self.options)) < len(self.options):
            raise ValueError("two of its options are the same")
        return self

    @property
    def is_question(self) -> bool:
        """Whether it asks for an answer, or is only to be read."""
        return bool(self.options or self.scale or self.typed)


class PaymentTable(Settings):
    """A person gets `base`, and `per_point` times their score, but from `least` to `most`."""

    currency: str = Field(default="", max_length=16)
    base: float = Field(default=0, ge=0, le=1e9)
    per_point: float = Field(default=0, ge=0, le=1e9)
    least: float = Field(default=0, ge=0, le=1e9)
    most: Annotated[float, Field(ge=0, le=1e9)] | None = None

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.most is not None and self.most < self.least:
            raise ValueError("most is below least")
        return self


class ClosingTable(Settings):
    """`consent` is the wording of that question."""

    questions: list[QuestionTable] = Field(default=[], max_length=50)
    debriefing: str = Field(default="", max_length=4000)
    consent: str = Field(default="", max_length=500)
    option_s: float = Field(default=3, ge=0.1, le=60)
