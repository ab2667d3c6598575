"""The kinds of request that the service's benchmark makes, each with ever new arguments."""

from string import Formatter
from urllib.parse import urlencode

from benchmarks.service_store import SENTENCE

API = "/api/v1"
LARGE, DRIFTED = "large-101", "drifted-100"

_OF_BOTH = """
    /batches/{large}
    /batches/{running}
    /batches/{large}/audit
    /batches/{large}/pairs?after={place}
    /batches/{large}/pairs?candidate={candidate}&result=lost
    /batches/{large}/pairs?search={phrase}
    /batches/{large}/pairs?search={phrase}&tag={tag}
    /batches/{large}/pair?{pair}
    /batches/{drifted}/quarantine?provisional=true
    /queue
    /queue?batch={large}
    /queue/{item}
    /judges
"""
_OF_THE_API = """
    /batches
    /batches/{large}/ranking
    /batches/{large}/gate
    /batches/{large}/agreement
    /judges/arena/history
    /offers
"""
_OTHERS = "/ /upload /judge?name=arena /health /metrics"

KINDS = [API + path for path in (_OF_BOTH + _OF_THE_API).split()] + (_OF_BOTH + _OTHERS).split()
COSTLY = [
    "/batches/{small}",  # One of 100 scorecards, which is seldom in memory.
    "/tournament?name=small",
    API + "/batches/{small}",
    API + "/batches/{large}/losses?candidate={candidate}",
    API + "/history?name=small&last=50",
]


class Addresses:
    def __init__(self, client, running):
        self.items = [
            each["id"]
            for each in client.get(f"{API}/queue?batch={LARGE}&limit=200").json()["items"]
        ]
        pairs = client.get(f"{API}/batches/{LARGE}/pairs?limit=500&after=70000").json()["items"]
        keys = "task", "trial", "left", "right"
        self._choices = {
            "large": [LARGE],
            "drifted": [DRIFTED],
            "running": [running],
            "small": [f"small-{n}" for n in range(100)],
            "place": range(150_000),
            "candidate": [f"agent-{n}" for n in range(20)],
            "tag": [f"topic-{n}" for n in range(5)],
            "pair": [urlencode({key: pair[key] for key in keys}) for pair in pairs],
            "item": self.items,
        }

    def of(self, kind, chance):
        """A search is for two to four of the words that every output is made of."""
        names = (name for _, name, *_ in Formatter().parse(kind) if name in self._choices)
        phrase = "+".join(chance.choices(SENTENCE.split(), k=chance.randint(2, 4)))
        return kind.format(phrase=phrase, **{n: chance.choice(self._choices[n]) for n in names})
