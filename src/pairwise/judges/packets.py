"""One judge's side of a call: the packet that goes out, and the reply that it reads back."""

from typing import NamedTuple

from pydantic import JsonValue

from pairwise.judges import default_rubric, embedded_prompt
from pairwise.judges.hosted_prompt import HostedPackets
from pairwise.judges.replies import read_grade, read_verdict
from pairwise.records.base import digest
from pairwise.records.judging.pairs import Failure, Grade, Pair, Reply, Side
from pairwise.records.settings.judges import Criterion, Judge
from pairwise.records.settings.models import Prompt

_SETTINGS = {
    "provider",
    "model",
    "temperature",
    "max_output_tokens",
    "extra_body",
    "system_message",
    "max_output_chars",
    "overflow",
}
"""What can change a verdict besides the packet. The address cannot be trusted to tell, so
whether another server is the same judge is left to the checks."""
_TEMPLATE_PARTS = {"prompt", "rubric", "dimensions", "examples"}

_FULL_SIDE = Side(text="…", diff="…", diff_summary="…", evidence=("…",), trajectory="…")


class Packet(NamedTuple):
    """Exactly what the judge is shown."""

    prompt: Prompt
    cut: bool


class Packets:
    """Builds every packet that a judge gets, anchors and real pairs alike."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._hosted = None if judge.provider == "local" else HostedPackets(judge)
        # Hashing a rendered packet covers the rubric, examples, layout and our own defaults.
        sample = self._pair_prompt(Pair(task="…", reference="…", a=_FULL_SIDE, b=_FULL_SIDE))
        self.settings: dict[str, JsonValue] = judge.model_dump(mode="json", include=_SETTINGS) | {
            "structured_output": sample.reply_schema is not None,
            "packet": f"{sample.system}\n\n{sample.user}".strip(),
        }
        if judge.prompt:  # One rendering does not take every branch of a template.
            self.settings |= judge.model_dump(mode="json", include=_TEMPLATE_PARTS)
        if judge.sum_orders:
            self.settings["sum_orders"] = True
        self.version = digest(self.settings)[:8]

    def criterion_version(self, criterion: Criterion) -> str:
        """A hash of all that can change a grade."""
        sample = self._criterion_prompt(criterion, "…", "…", "…")
        settings = {name: value for name, value in self.settings.items() if name in _SETTINGS}
        return digest(settings, sample.system, sample.user, criterion.per)[:8]

    def pair(self, shown: Pair) -> Packet | Failure:
        """The packet for a pair in the order given."""
        longest = max(shown.a.size, shown.b.size)
        if longest <= self._judge.max_output_chars:
            return Packet(self._pair_prompt(shown), cut=False)
        if self._judge.overflow == "fail":
            return self._too_long(longest)
        sides = {"a": self._cut_side(shown.a), "b": self._cut_side(shown.b)}
        return Packet(self._pair_prompt(shown.model_copy(update=sides)), cut=True)

    def criterion(
        self, criterion: Criterion, task: str, reference: str | None, output: str
    ) -> Packet | Failure:
        """The packet for a pass/fail question about one output or step."""
        over = len(output) > self._judge.max_output_chars
        if over and self._judge.overflow == "fail":
            return self._too_long(len(output))
        output = cut_middle(output, self._judge.max_output_chars)
        return Packet(self._criterion_prompt(criterion, task, reference, output), cut=over)

    def verdict(self, answer: str | dict[str, float], packet: Packet) -> Reply:
        """Read the answer to a pair's packet."""
        if isinstance(answer, dict):
            return embedded_prompt.pair_verdict(answer)
        dimensions = self._hosted.dimensions if self._hosted else {}
        return read_verdict(answer, packet.prompt.user, dimensions)

    def grade(self, answer: str | dict[str, float], packet: Packet) -> Grade | Failure:
        """Read the answer to a criterion's packet."""
        if isinstance(answer, dict):
            return embedded_prompt.criterion_grade(answer)
        return read_grade(answer, packet.prompt.user)

    def _pair_prompt(self, shown: Pair) -> Prompt:
        if self._hosted:
            return self._hosted.pair(shown)
        judge = self._judge
        build = embedded_prompt.summed_prompt if judge.sum_orders else embedded_prompt.pair_prompt
        return build(shown, judge.rubric, judge.examples)

    def _criterion_prompt(
        self, criterion: Criterion, task: str, reference: str | None, output: str
    ) -> Prompt:
        if self._hosted:
            return self._hosted.criterion(criterion, task, reference, output)
        test = criterion.rubric or default_rubric.STEP_RUBRIC
        return embedded_prompt.criterion_prompt(test, task, reference, output, criterion.examples)

    def _cut_side(self, side: Side) -> Side:
        """Short parts stay whole, and the long ones share what is left."""
        parts = {"text": side.text, "diff": side.diff, "trajectory": side.trajectory}
        room, cut = self._judge.max_output_chars, {}
        for index, (name, text) in enumerate(sorted(parts.items(), key=lambda p: len(p[1]))):
            share = min(len(text), room // (len(parts) - index))
            cut[name], room = cut_middle(text, share), room - share
        return side.model_copy(update=cut)

    def _too_long(self, size: int) -> Failure:
        return Failure(
            kind="too_long",
            detail=f"an output has {size:,} characters, over the judge's `max_output_chars` of "
            f"{self._judge.max_output_chars:,} (raise it, or set `overflow: cut`)",
        )


def cut_middle(text: str, keep: int) -> str:
    if len(text) <= keep:
        return text
    head, gone = keep // 2, len(text) - keep
    return f"{text[:head]}\n[{gone:,} characters cut here]\n{text[head + gone :]}"
