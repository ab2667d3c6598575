"""Read whichever tool's results are among some files and folders."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pairwise.readers.imports import (
    alpaca_eval,
    fastchat,
    inspect_logs,
    llmbar,
    openai_batch,
    promptfoo,
    swe_bench,
    tau_bench,
)
from pairwise.readers.imports.collected import Gathered
from pairwise.readers.imports.detect_tool import find_sources, shared_folder
from pairwise.readers.notes import collecting_notes
from pairwise.records.files.formats import ImportFormat

_TOOLS: dict[ImportFormat, Callable[[Gathered], None]] = {
    "alpaca-eval": alpaca_eval.gather,
    "arena-hard": fastchat.gather,
    "mt-bench": fastchat.gather,
    "promptfoo": promptfoo.gather,
    "inspect": inspect_logs.gather,
    "openai-batch": openai_batch.gather,
    "swe-bench": swe_bench.gather,
    "tau-bench": tau_bench.gather,
    "llmbar": llmbar.gather,
}


def gather(paths: Sequence[Path], format: ImportFormat | None) -> Gathered:
    gathered = Gathered(*find_sources(paths, format))
    with collecting_notes(shared_folder(paths)) as notes:
        _TOOLS[gathered.sources[0].format](gathered)
    gathered.notes += notes
    judged = gathered.files("judgments")
    gathered.unread += (source.shown for source in judged)
    names = (source.path.name for source in judged)
    gathered.tally("Left out {} of judgments, which `pairwise rank` reads", "file", *names)
    return gathered
