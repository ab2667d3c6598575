"""A store of 500,000 verdicts. The real driver fills it, from a made-up judge and without Ray."""

import random
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import patch

import pairwise
from pairwise.launch.enqueue import enqueue
from pairwise.records.judging.calls import Exchange
from pairwise.records.service.submissions import Submission
from pairwise.records.settings.models import Usage
from pairwise.review.audit.audit import audit_batch
from pairwise.review.labels.labelling import label_item, list_queue, scope_of
from pairwise.service.offered_judges import read_offers
from pairwise.service.submitted_inputs import inputs_of
from pairwise.store.store import open_store
from tests.judge_server import Seen, by_quality, verdict
from tests.service import submission

SENTENCE = "the order was found and a refund is on its way to the card that paid for it"

BATCHES = [("small", 5, 50)] * 100 + [("drifted", 20, 264), ("large", 20, 790)]
"""Name, candidates and tasks: 100 batches of 1,000 verdicts, one of 100,320 and one of 300,200."""


def tournament(name, candidates, tasks, seed):
    """Outputs of about 1,000 characters, whose stated quality is noisy."""
    chance = random.Random(seed)
    body = submission({f"agent-{n}": n for n in range(candidates)}, tasks, name=name, fresh=True)
    for number, task in enumerate(body["tasks"]):
        task["tags"] = [f"topic-{number % 5}"]
    for strength, candidate in enumerate(body["candidates"]):
        for output in candidate["outputs"]:
            text = " ".join(chance.choices(SENTENCE.split(), k=240))
            output["output"] = f"quality {strength + chance.randrange(30)}: {text}"
    return body | {"incumbent": "agent-0", "gates": [{"win_rate_above": "45%"}]}


class InstantTransport:
    """Answers in the driver's process. After `healthy` calls, it misses the anchors."""

    concurrency = 512

    def __init__(self, healthy):
        self.events, self._healthy, self._answers, self._sent = [], healthy, [], 0

    def room(self):
        return self.concurrency - len(self._answers)

    def send(self, prompts):
        for key, prompt in prompts:
            seen = Seen("", {}, {"messages": prompt.messages})
            drifted = self._sent > self._healthy and seen.task.startswith("anchor")
            usage = Usage(input_tokens=len(prompt.system + prompt.user) // 4, output_tokens=40)
            reply = verdict("A") if drifted else by_quality(seen)
            self._answers.append((key, Exchange(answer=reply, usage=usage, model="test-judge")))
            self._sent += 1

    def receive(self, timeout):
        answers, self._answers = self._answers, []
        return answers

    def recall(self):
        pass


@contextmanager
def instant_judge(healthy):
    workers = SimpleNamespace(for_model=lambda model: nullcontext(InstantTransport(healthy)))
    with patch("pairwise.calls.transport.start_workers", lambda: nullcontext(workers)):
        yield


def fill(location, judge_file):
    """Adds the batches that are not there yet."""
    (offer,) = read_offers([judge_file], workers_here=True).values()
    with open_store(location, create=True) as store:
        if not store.tokens.all():  # As in any store that is served.
            store.tokens.create("admin", "operator")
        for number, (name, candidates, tasks) in enumerate(BATCHES):
            batch = f"{name}-{number}"
            if not store.batches.exists(batch):
                body = Submission(**tournament(name, candidates, tasks, number))
                inputs = inputs_of(body, offer, offer.evidence()[0])
                enqueue(inputs, store=location, fresh=True, batch=batch)
            if store.queue.label_count(batch):
                continue
            with instant_judge(100_000 if name == "drifted" else float("inf")):
                print(batch, pairwise.resume(batch, store=location).status, flush=True)
            audit_batch(store, batch, sample=20 if name == "small" else 200)
            for item in list_queue(store, scope_of(store, batch), "ana", limit=10).items:
                label_item(store, item.id, "ana", winner="A")
