"""Where the parts of an outline lead on a page: counts to their pairs, and commands to forms."""

import re
import shlex
from dataclasses import dataclass
from typing import NamedTuple

from pairwise.records.judging.calls import PairId
from pairwise.records.results.pair_search import PairFilter
from pairwise.records.results.scorecards import Example
from pairwise.records.review.queue import Scope
from pairwise.records.service.tokens import Caller, Role
from pairwise.server.pages import links


class Step(NamedTuple):
    """What a page offers in place of a command."""

    label: str
    address: str
    role: Role = "reader"
    key: str = ""


@dataclass(frozen=True)
class OutlineLinks:
    """For one batch, and for anyone with one role."""

    batch: str
    role: Role

    def __call__(self, example: Example) -> str:
        sides = example.own.candidate, example.other.candidate
        return links.pair(self.batch, PairId(example.task, example.trial, *sides))

    def pairs(self, wanted: PairFilter, result: str | None = None) -> str:
        query = {name: getattr(wanted, name) for name in ("candidate", "opponent", "tag")}
        kind = wanted.basis or ("flip" if wanted.flip else None)
        return links.batch(self.batch, "pairs", **query, result=result or wanted.result, kind=kind)

    def may(self, step: Step) -> bool:
        return Caller(name="anyone", role=self.role).may(step.role)

    def step(self, command: str) -> Step | None:
        """None for a command that only a terminal can run."""
        batch = self.batch
        match shlex.split(command)[1:]:
            case ["show", other, *_]:
                return Step("Open the scorecard", links.batch(other))
            case ["review", "show", _, "--provisional", *_]:
                address = links.batch(batch, "quarantine", provisional=True)
                return Step("Show the provisional ranking", f"{address}#provisional")
            case ["review", "show", *_]:
                return Step("Review the quarantine", links.batch(batch, "quarantine"))
            case ["review", "label", *_]:
                return Step("Start labelling", links.queue(Scope(batch), "next"), "reviewer", "L")
            case ["resume", *_]:
                return Step("Resume it", f"{links.batch(batch)}#resume", "operator")
            case ["confirm", *_]:
                return Step("Confirm it", links.batch(batch, "confirm"), "reviewer")
            case ["compare", before, after, *_]:
                address = links.page("/tournament", batch=after, before=before, after=after)
                return Step("Compare them", f"{address}#compare")
            case ["losses", _, *flags]:
                query = {k.lstrip("-"): v for k, v in zip(flags[::2], flags[1::2], strict=False)}
                return Step("Read the losses", links.batch(batch, "pairs", **query, result="lost"))
        return None

    def who_can(self, text: str) -> str:
        """For a sentence that asks for a setting or a command, which no button can stand for."""
        if "`control: length`" in text:
            return "An operator can choose that for a new batch."
        asks = re.search(r"run:? `?pairwise |\b([Ss]et|[Cc]heck|[Rr]aise)\b[^.`]*`\w", text)
        return "Whoever runs the service can do this." if asks else ""

    def step_in(self, text: str) -> Step | None:
        """For a sentence that asks for people's labels."""
        return self.step("pairwise confirm") if "`pairwise confirm`" in text else None
