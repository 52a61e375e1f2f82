"""The keys that name an environment, and say how it is played."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from looprig import Settings

Action = int | float | list[int | float]
_Seconds = Annotated[float, Field(ge=0, le=3600)]
_Actions = Annotated[dict[str, Action], Field(max_length=64)]
_Axes = Annotated[list[Literal["x", "y", "-x", "-y"]], Field(max_length=2)]


class EnvironmentSettings(Settings):
    """A name has no colon, with which Gymnasium would import whatever a record names."""

    name: Annotated[str, Field(min_length=1, max_length=256)] | None = None
    options: dict[str, Any] = Field(default={})
    rate_hz: Annotated[float, Field(ge=0.01, le=200)] | None = None
    episodes: int = Field(default=5, ge=1, le=100_000)
    ready_s: _Seconds = 1
    rest_s: _Seconds = 1
    buttons: _Actions = Field(default={})
    stick: _Actions | _Axes = Field(default={})
    idle: Action = 0

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if ":" in (self.name or ""):
            raise ValueError('a name has no ":"; for your own code, write task = "my_module:make"')
        if bool(self.buttons) == bool(self.stick):
            raise ValueError("give either buttons or stick, like buttons = { left = 0, right = 1 }")
        return self
