"""The kinds of value that several tables of an experiment file have."""

from typing import Annotated

from pydantic import Field

MAX_SEED = 2**63 - 1

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
ShortText = Annotated[str, Field(min_length=1, max_length=256)]
Index = Annotated[int, Field(ge=0, le=1023)]
