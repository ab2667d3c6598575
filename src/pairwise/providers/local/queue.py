"""An embedded model behind the same call as a hosted one: a prompt in, an exchange out."""

import asyncio
import time

from pairwise.errors import PairwiseError
from pairwise.providers.local.model import Generation, LocalModel, Odds
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.models import Model, Prompt, Usage


class LocalQueue:
    """Prompts that wait while the model is busy are read together in its next pass."""

    def __init__(self, model: Model) -> None:
        self._settings = model
        self._model = LocalModel(model.model)
        self._turn = asyncio.Lock()
        self._waiting: list[tuple[Prompt, asyncio.Future[Exchange]]] = []

    async def complete(self, prompt: Prompt) -> Exchange:
        answer: asyncio.Future[Exchange] = asyncio.get_running_loop().create_future()
        self._waiting.append((prompt, answer))
        await asyncio.sleep(0)  # Lets the rest of a bundle join the queue.
        async with self._turn:
            if not answer.done():
                alike = [(p, f) for p, f in self._waiting if p.options == prompt.options]
                taken = alike if prompt.options else [(prompt, answer)]
                self._waiting = [entry for entry in self._waiting if entry not in taken]
                exchanges = await asyncio.to_thread(self._run, [prompt for prompt, _ in taken])
                for (_, future), exchange in zip(taken, exchanges, strict=True):
                    future.set_result(exchange)
        return answer.result()

    def _run(self, prompts: list[Prompt]) -> list[Exchange]:
        started, first = time.monotonic(), prompts[0]
        results: list[Odds | Generation | Failure]
        try:
            if first.options:
                results = [*self._model.odds(prompts, first.options)]
            else:
                cap, temperature = self._settings.max_output_tokens, self._settings.temperature
                results = [
                    self._model.generate(
                        first, max_tokens=cap, temperature=temperature, seed=first.seed
                    )
                ]
        except (PairwiseError, RuntimeError) as error:  # torch raises the second, out of memory.
            return [Exchange.stopped(str(error))] * len(prompts)
        seconds = (time.monotonic() - started) / len(prompts)
        return [self._exchange(result, seconds) for result in results]

    def _exchange(self, result: Odds | Generation | Failure, seconds: float) -> Exchange:
        if isinstance(result, Failure):
            return Exchange(answer=result, usage=Usage(), seconds=seconds)
        return Exchange(
            answer=result.shares if isinstance(result, Odds) else result.text,
            usage=result.usage,
            model=f"{self._model.name} ({self._model.precision})",
            seconds=seconds,
        )
