"""Label one item after another by keyboard."""

import shlex
import sys
from collections.abc import Callable, Mapping

import typer

from pairwise.api import review
from pairwise.api.stores import StoreRef
from pairwise.cli.terminal.console import out, plain, say
from pairwise.cli.terminal.layout import paragraph
from pairwise.cli.terminal.queue_item import show_item, show_reveal
from pairwise.errors import InputError
from pairwise.records.judging.pairs import Winner
from pairwise.records.review.audits import Confirmation
from pairwise.records.review.promotions import NOUNS, Target
from pairwise.records.review.queue import BlindItem, Mark, Only, Reveal, Scope
from pairwise.report.wording import count

_WINNERS: dict[str, Winner] = {"a": "A", "b": "B", "t": "tie"}
_MARKS: dict[str, Mark] = {"p": "pass", "f": "fail"}
_TARGETS: dict[str, Target] = {"k": "anchor", "g": "golden"}
_ENTER = "enter"


class _QuitError(Exception):
    """The reviewer is done. Every label is stored already."""


class LabelLoop:
    def __init__(self, store: StoreRef, scope: Scope, reviewer: str) -> None:
        self._store, self._scope, self._reviewer = store, scope, reviewer
        self._labelled: set[str] = set()
        self._promoted: set[Target] = set()

    def run(self, only: Only, item: str | None) -> None:
        """Go through the queue, or label just `item`."""
        store, scope, reviewer = self._store, self._scope, self._reviewer
        for notice in review.review_queue(
            **scope._asdict(), who=reviewer, limit=1, store=store
        ).notices:
            paragraph(notice, "yellow")
        try:
            if item:
                self._label(review.review_item(item, who=reviewer, store=store))
            else:
                while shown := review.next_item(
                    scope, who=reviewer, store=store, after=item, only=only
                ):
                    item = shown.id
                    self._label(shown)
        except (_QuitError, KeyboardInterrupt, EOFError):
            say()
        self._close()

    def confirm(self, draw: Callable[..., Confirmation]) -> Confirmation:
        """Label what `draw` gives, until people have decided. Nothing is revealed on the way."""
        skipped: list[str] = []
        try:
            while (found := draw(pairs=1, skip=skipped)).items:
                item, people = found.items[0], found.people
                reach = ", more than are left" * people.needs_more_tasks
                outlook = f"About {people.more_labels:,} to go{reach}."
                say()
                say(f"Item {item.id}. {count(people.labels, 'label')} so far. {outlook}", "bold")
                if not self._answer(item, clipped=show_item(item, whole=False)):
                    skipped.append(item.id)
        except (_QuitError, KeyboardInterrupt, EOFError):
            pass
        say()
        if skipped:
            paragraph(f"You skipped {count(len(skipped), 'pair')}. Others will be asked.", "yellow")
        return draw(pairs=1)

    def _label(self, item: BlindItem) -> None:
        counts = review.queue_counts(self._scope, who=self._reviewer, store=self._store)
        say()
        say(f"Item {item.id}. You have labelled {counts.mine:,} of {counts.items:,}.", "bold")
        clipped = show_item(item, whole=False)
        while reveal := self._answer(item, clipped=clipped):
            self._labelled.add(item.id)
            show_reveal(reveal, self._reviewer, names=False)
            if not self._wants_correction(reveal):
                return

    def _answer(self, item: BlindItem, *, clipped: bool) -> Reveal | None:
        """None if the item is skipped."""
        more = {"v": "view all"} if clipped else {}
        more |= {"n": "note", "s": "skip", "q": "quit"}
        pair = {"a": "A is better", "b": "B is better", "t": "tie"}
        questions = {
            name: (f"{name}: {rubric}" if rubric else name, {"p": "pass", "f": "fail"})
            for name, rubric in item.criteria.items()
        } or {"": ("Which is better?", pair)}
        keys: dict[str, str] = {}
        note = None
        for name, (question, choices) in questions.items():
            paragraph(question, "bold")
            while (key := _ask(choices | more)) not in choices:
                if key == "s":
                    return None
                if key == "v":
                    show_item(item, whole=True)
                else:
                    note = input("Note: ")
            keys[name] = key
        return review.label(
            item.id,
            who=self._reviewer,
            store=self._store,
            winner=_WINNERS.get(keys.get("", "")),
            grades={name: _MARKS[keys[name]] for name in item.criteria},
            note=note or "",
            clear_note=note is not None,
        )

    def _wants_correction(self, reveal: Reveal) -> bool:
        # None of these keys gives a label, so one that is pressed twice does no harm.
        offered = {_ENTER: "next"} | ({"k": "keep as anchor"} if reveal.kind == "pair" else {})
        offered |= {"g": "keep as golden", "c": "correct"}
        while True:
            kept = {p.target: None for p in reveal.promotions if p.state != "withdrawn"}
            key = _ask(offered | ({"w": "withdraw"} if kept else {}) | {"q": "quit"})
            if key in (_ENTER, "c"):
                return key == "c"
            try:
                if key == "w":
                    self._withdraw(reveal.id, list(kept))
                else:
                    self._promote(reveal.id, _TARGETS[key])
            except InputError as error:
                say(str(error), "yellow")
            reveal = review.reveal(reveal.id, who=self._reviewer, store=self._store)

    def _promote(self, item: str, target: Target) -> None:
        made = review.promote(item, target=target, who=self._reviewer, store=self._store)
        self._promoted.add(target)
        kept = f"Kept as {'an' if target == 'anchor' else 'a'} {NOUNS[target]}."
        paragraph(" ".join(made.notices) or kept, "green")

    def _withdraw(self, item: str, kept: list[Target]) -> None:
        choices = {key: f"the {NOUNS[target]}" for key, target in _TARGETS.items()}
        target = _TARGETS[_ask(choices)] if len(kept) > 1 else kept[0]
        review.withdraw_promotion(
            item, why=input("Why: "), target=target, who=self._reviewer, store=self._store
        )
        say(f"The {NOUNS[target]} is withdrawn.", "green")

    def _close(self) -> None:
        counts = review.queue_counts(self._scope, who=self._reviewer, store=self._store)
        if not counts.items:
            say("The queue is empty. `pairwise audit BATCH` routes pairs to it.")
            return
        done, left = count(len(self._labelled), "item"), counts.waiting
        say(f"You labelled {done}. Still without your label: {left:,}.", "bold")
        batch, collection = self._scope
        where = (
            f" {batch}"
            if batch
            else f" --collection {shlex.quote(collection)}"
            if collection
            else ""
        )
        if counts.labelled:
            say(f"See what the labels say: pairwise review agreement{where}")
        where = f" --batch{where}" if batch else where
        for target in sorted(self._promoted):
            how = "--to anchors.yaml" if target == "anchor" else "--as golden --to golden.jsonl"
            say(f"Add what you kept to a file: pairwise review promoted{where} {how}")


def _ask(choices: Mapping[str, str]) -> str:
    """One key from a terminal, or one line from a pipe."""
    for key, meaning in choices.items():
        out.print(plain(f"[{key}]", "bold cyan") + plain(f" {meaning}  "), end="")
    while (key := _key()) not in choices:
        if not sys.stdin.isatty():
            # A script that is out of step would go on to give the wrong answers.
            say()
            raise InputError(f'"{key[:20]}" is no answer here.\nGive one of: {", ".join(choices)}.')
    say()
    if key == "q":
        raise _QuitError
    return key


def _key() -> str:
    typed = typer.getchar() if sys.stdin.isatty() else input()
    return typed.strip().lower() or _ENTER
