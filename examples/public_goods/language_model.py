"""A language model plays the public-goods game, through any OpenAI-style endpoint.

The key comes from the variable OPENAI_API_KEY. Parameters and source are recorded, so keep it out
of both.
"""

import os
import re

import aiohttp
from pydantic import Field

from looprig import Agent, Settings

PROMPT = (
    "What you and three others give to a pot is doubled and shared among all four. You keep the "
    "rest. You have {endowment} points. Complete this sentence with a number up to {endowment}, "
    "and say nothing else: I give"
)
NUMBER = re.compile(r"(?<![\w.-])\d+(?!\w|\.\d|\s*%)")


def gift_in(reply, endowment):
    numbers = set(map(int, NUMBER.findall(reply)))
    if len(numbers) != 1 or max(numbers) > endowment:
        raise ValueError(f"{reply!r} has no single number up to {endowment}")
    return max(numbers)


class LanguageModel(Agent):
    period_s = 0.5

    class Parameters(Settings):
        url: str = Field(pattern=r"^https?://[^@?]+$")  # with no room for a key
        model: str
        temperature: float = 0.7
        tries: int = Field(default=5, ge=1)
        latency_s: float = 2  # what a simulation charges for a reply

    failures = ()

    async def decide(self, endowment):
        if endowment is None:  # it has given in this round
            return None
        if len(self.failures) >= self.parameters.tries:
            raise ValueError(f"the model keeps failing: {self.failures[-1]:.200}")
        self.latency_s = self.parameters.latency_s
        self.note(prompt=(prompt := PROMPT.format(endowment=endowment)))
        try:
            self.note(reply=(reply := await self.ask(prompt)))
            gift = gift_in(reply, endowment)
        except (aiohttp.ClientError, ConnectionError, LookupError, ValueError) as error:
            self.note(error=str(error))
            self.failures = (*self.failures, str(error))
            return None  # it is asked again
        self.failures = ()
        return {"give": gift}

    async def ask(self, prompt):
        parameters, key = self.parameters, os.environ.get("OPENAI_API_KEY", "").strip()
        request = {
            "model": parameters.model,
            "messages": [{"role": "user", "content": prompt}],
            "temperature": parameters.temperature,
            "max_tokens": 32,
        }
        url = f"{parameters.url.rstrip('/')}/chat/completions"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        async with aiohttp.request("POST", url, json=request, headers=headers) as response:
            if not response.ok:  # its text is left out, since some servers repeat the key there
                raise ConnectionError(f"{url} answers with the status {response.status}")
            return (await response.json())["choices"][0]["message"]["content"] or ""
