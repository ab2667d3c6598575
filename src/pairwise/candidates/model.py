"""A model with a prompt template as a candidate."""

from pydantic import JsonValue

from pairwise.providers.templates import compile_template
from pairwise.records.base import digest
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.calls import Exchange
from pairwise.records.settings.candidates import Candidate, ModelCandidate
from pairwise.records.settings.models import Prompt
from pairwise.records.settings.tournament import Tournament

_SETTINGS = {
    "provider",
    "model",
    "base_url",
    "temperature",
    "max_output_tokens",
    "extra_body",
    "system_message",
    "system",
    "template",
}


class Prompter:
    """Turns tasks into prompts. The reference is not on offer: it is the answer."""

    def __init__(self, candidate: ModelCandidate, tournament: Tournament) -> None:
        self._candidate = candidate
        self._render = compile_template(
            candidate.template,
            f'The `template` of candidate "{candidate.name}"',
            {"prompt": "text", "id": "text", "tags": ("text",)},
            required=("prompt",),
        )
        settings = _settings(candidate)
        # Two candidates with the same settings are an A/A test, so each needs its own samples.
        twins = [c.name for c in tournament.candidates if _settings(c) == settings]
        seeded = candidate.provider == "local" and candidate.temperature
        self._seed = twins.index(candidate.name), tournament.seed if seeded else None
        self.identity = settings, self._seed
        """All that can change an output."""

    def prompt(self, task: Task, trial: int) -> Prompt:
        """In a conversation, the template wraps the user's last message."""
        systems, asked = [self._candidate.system], task.prompt
        turns = [turn for turn in task.turns if turn.role != "system"]
        if turns and turns[-1].role == "user" and all(turn.role != "tool" for turn in turns):
            systems += [turn.content for turn in task.turns if turn.role == "system"]
            asked = turns.pop().content
        else:
            turns = []  # No API takes this as messages, so it goes as the text of `task.prompt`.
        return Prompt(
            system="\n\n".join(filter(None, systems)),
            history=tuple(turns),
            user=self._render({"prompt": asked, "id": task.id, "tags": task.tags}),
            seed=int(digest(self._seed, task.id, trial)[:8], 16),
        )


def _settings(candidate: Candidate) -> dict[str, JsonValue]:
    return candidate.model_dump(mode="json", include=_SETTINGS)


def output_of(exchange: Exchange, task: Task, trial: int) -> Output | None:
    """What the model answered, however poor. None where the provider is at fault."""
    output = Output(task_id=task.id, trial=trial, seconds=exchange.seconds)
    answer = exchange.answer
    if isinstance(answer, str):
        return output.model_copy(update={"text": answer})
    if isinstance(answer, dict) or answer.kind in ("unavailable", "rejected"):
        return None
    if exchange.may_be_general:  # The server may have taken the answer for reasoning.
        return None
    is_filtered = answer.kind == "refused" and exchange.remedy == "none"
    if answer.kind == "too_long" or exchange.turned_away or is_filtered:
        return output.model_copy(update={"crash": answer.detail})
    # An answer that is cut off, declined or empty is what this candidate's users would get.
    return output.model_copy(update={"text": exchange.raw})
