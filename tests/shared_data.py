"""Public evaluation data, which lies beside the checkout and is never committed."""

from pathlib import Path

from tests.required import lacking

ROOT = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared_data(relative):
    path = ROOT / relative
    if not path.exists():
        lacking(f"../shared/data/{relative} is not there")
    return path
