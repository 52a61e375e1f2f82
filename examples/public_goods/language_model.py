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
NUMBER = re.compile(r"(?<![\w.-])\d+(?!\w|\.\d)")


class LanguageModel(Agent):
    period_s = 0.5

    class Parameters(Settings):
        url: str = Field(pattern=r"^https?://[^@?]+$")  # with no room for a key
        model: str
        temperature: float = 0.7
        tries: int = Field(default=5, ge=1)
        latency_s: float = 2  # what a simulation charges for a reply

    refusals = 0

    async def decide(self, endowment):
        self.latency_s = 0
        if endowment is None:  # it has given in this round
            return None
        prompt = PROMPT.format(endowment=endowment)
        reply = await self.ask(prompt)
        self.latency_s = self.parameters.latency_s
        self.note(prompt=prompt, reply=reply)
        numbers = set(map(int, NUMBER.findall(reply)))
        if len(numbers) == 1 and (gift := numbers.pop()) <= endowment:
            self.refusals = 0
            return {"give": gift}
        self.refusals += 1  # it is asked again
        if self.refusals > self.parameters.tries:
            raise ValueError(f"the model gives no single number up to {endowment}: {reply!r:.200}")
        return None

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
