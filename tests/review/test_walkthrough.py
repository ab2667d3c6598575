"""The manual's review of a quarantine, with real commands, Ray and a terminal."""

import os
import pty
import subprocess
import time

import pairwise
from pairwise.readers.inputs.anchors import read_anchors
from tests.judge_server import better, quality
from tests.manual import Manual
from tests.review.drifts import wrong_on


def at_a_terminal(command, answers):
    """Press each key once its prompt is on the screen."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        try:
            for prompt, key in answers:
                screen = b""
                while prompt.encode() not in screen:
                    screen += os.read(ours, 65536)
                time.sleep(0.3)  # Keys pressed before it listens are discarded.
                os.write(ours, key.encode())
            assert process.wait(30) == 0
        finally:
            process.kill()
            os.close(ours)


def test_batch_is_run_quarantined_labelled_promoted_and_released(arena):
    arena.settings |= {"name": "support-bot", "calibration": {"recheck": "full"}}
    arena.field({"v1": lambda n: 3 + n % 4, "v2": lambda n: 5 + n % 3}, tasks=120)
    arena.run()
    arena.field({"v1": lambda n: 3 + n % 4, "v3": lambda n: 4 + n % 5}, tasks=120)
    sound = arena.server.reply
    arena.server.requests.clear()
    drifted = wrong_on(2, 5, 8, 11, 14, 17)
    arena.server.reply = lambda seen: (drifted if len(arena.pair_calls) > 200 else sound)(seen)

    env = {"PAIRWISE_STORE": str(arena.store)}
    arena.write()
    with Manual("docs/guides/review-quarantine.md", arena.folder, env=env) as manual:
        manual.follow(until="pairwise review label")
        assert pairwise.show("latest", store=arena.store).ranking is None

        keys = []
        for line in pairwise.review_queue("latest", store=arena.store).items:
            shown = pairwise.review_item(line.id, store=arena.store)
            key = better(*(quality(side.text) for side in shown.outputs))[0].lower()
            keep = [("keep as anchor", "k")] * (not keys)
            keys += [("A is better", key), *keep, ("keep as anchor", "\r")]
        at_a_terminal(arena.command("review", "label", "latest"), keys)
        manual.follow()

    assert len(read_anchors("anchors.yaml", arena.folder)) == 21
    result = pairwise.show("latest", store=arena.store)
    assert (result.status, result.ranking[0].candidate) == ("released", "v3")
