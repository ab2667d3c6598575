"""A model server that keeps its own bill, from its own tokenizer and price list.

It shares no code with pairwise, so that the two sums can be compared.
"""

import random
import re
import threading
import time

from tests.judge_server import RESET, Response, by_quality

PRICE = {"input": 2, "output": 10, "cached_input": 0.2, "cache_write": 2.5}
_TIERS = {"default": 1, "flex": 0.5, "priority": 2, "standard": 1, "fast": 2}


def _tokens(content):
    text = content if isinstance(content, str) else "".join(part["text"] for part in content)
    return len(re.findall(r"\w{1,5}|[^\w\s]", text))


class Biller:
    """A `JudgeServer`'s reply. `faults` gives what happens to the calls of those numbers."""

    def __init__(self, faults=None, stall=0):
        self.faults, self.stall = faults or {}, stall
        self.reported = 0
        """Dollars for calls whose counts were sent back."""
        self.unreported = 0
        """Dollars for calls whose reply never came."""
        self._random, self._lock = random.Random(0), threading.Lock()
        self._calls, self._cached = 0, set()

    def __call__(self, seen):
        with self._lock:
            self._calls += 1
            fault = self.faults.get(self._calls)
            if fault == "overloaded":
                return Response({"error": {"message": "busy"}}, 503, {"retry-after-ms": "1"})
            text = by_quality(seen) if seen.task else "An answer of quality 7."
            speak = self._anthropic if seen.path.endswith("/messages") else self._openai
            body, dollars = speak(seen.body, text)
            if fault in ("stall", "reset"):
                self.unreported += dollars
            else:
                self.reported += dollars
        if fault == "stall":
            time.sleep(self.stall)
        if fault == "error with counts":
            return Response(body | {"error": {"code": 502}}, 200, {"retry-after-ms": "1"})
        return RESET if fault in ("stall", "reset") else Response(body)

    def _count(self, system, messages, text, tier):
        prefix, rest = _tokens(system), sum(_tokens(message["content"]) for message in messages)
        read, written = (prefix, 0) if str(system) in self._cached else (0, prefix)
        self._cached.add(str(system))
        said, thought = _tokens(text), self._random.randrange(1500)
        dollars = (rest * 2 + read * 0.2 + written * 2.5 + (said + thought) * 10) / 1e6
        return rest, read, written, said, thought, dollars * _TIERS[tier]

    def _openai(self, request, text):
        tier = self._random.choice(["default", "flex", "priority"])
        system = request["messages"][0]["content"] if len(request["messages"]) > 1 else ""
        rest, read, written, said, thought, dollars = self._count(
            system, request["messages"][-1:], text, tier
        )
        usage = {
            "prompt_tokens": rest + read + written,
            "completion_tokens": said + self._random.choice([0, thought]),
            "total_tokens": rest + read + written + said + thought,
            "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        }
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        return {"choices": [choice], "usage": usage, "service_tier": tier}, dollars

    def _anthropic(self, request, text):
        speed = self._random.choice(["standard", "fast"])
        rest, read, written, said, thought, dollars = self._count(
            request.get("system", ""), request["messages"], text, speed
        )
        usage = {
            "input_tokens": rest,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": said + thought,
            "service_tier": "standard",
            "speed": speed,
        }
        content = [{"type": "text", "text": text}]
        return {"content": content, "stop_reason": "end_turn", "usage": usage}, dollars
