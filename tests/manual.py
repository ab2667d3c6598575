"""Follow a page of the manual as its reader would, running every `sh` block.

    with Manual("docs/guides/compare-agents.md", tmp_path, server) as manual:
        manual.follow(until="pairwise gate")  # Stops before that command, to change the judge.
        manual.follow()
        assert "pass" in manual.output("pairwise gate")

What a page can say:

- A `sh` block's commands run in bash, one by one. The folder and variables carry over.
- A command must exit with 0, or with the code that its comment starts with: `# exit 3`.
- A block with a title, such as ```yaml title="tournament.yaml", is saved under that name.
- The lines of a `text` block must appear, in order, in the output of the `sh` block before it.
  Spacing and batch ids may differ, and `...` stands for anything.
- A block after the line `<!-- not run: the reason -->` is left out.
- `http://127.0.0.1:8000/v1` is the test's judge. `replace` maps any other text.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
JUDGE_URL = "http://127.0.0.1:8000/v1"

_BATCH = re.compile(r"-\d{8}-[0-9a-f]{4,8}\b")


@dataclass
class Block:
    """A fenced block of a page."""

    place: str
    language: str
    title: str | None
    text: str
    skipped: bool


def blocks(page):
    tokens = MarkdownIt().parse((ROOT / page).read_text())
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence":
            title = re.search(r'title="(.+?)"', token.info)
            yield Block(
                place=f"{page}, line {token.map[0] + 1}",
                language=token.info.partition(" ")[0],
                title=title and title[1],
                text=token.content,
                skipped=bool(before and before.content.startswith("<!-- not run:")),
            )


def commands(script):
    """Each whole command, which may take several lines."""
    command = ""
    for line in script.splitlines(keepends=True):
        if not command and (not line.strip() or line.startswith("#")):
            continue
        command += line
        parsed = subprocess.run(["bash", "-n"], input=command, capture_output=True, text=True)
        if not parsed.stderr and not line.endswith("\\\n"):
            yield command
            command = ""
    assert not command, f"bash cannot parse: {command}"


class Manual:
    """A page and a reader's shell. On leaving, whatever its commands left running is ended."""

    def __init__(self, page, folder, server=None, *, replace=None, env=None, timeout=180):
        self.folder, self.timeout = Path(folder), timeout
        self.replace = ({JUDGE_URL: server.url} if server else {}) | (replace or {})
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env = os.environ | {"PATH": path, "COLUMNS": "100", **(env or {})}
        self.ran = []
        """Each command so far, with its stdout and stderr together."""
        self._groups = []
        self._steps = self._follow(page)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for group in self._groups:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)

    def follow(self, until=None):
        """Go on to the end, or stop before the next command that holds the text `until`."""
        for command in self._steps:
            if until and until in command:
                return
        assert not until, f"no further command holds {until!r}"
        assert self.ran, "the page has no commands"

    def output(self, text):
        """What the latest command that holds `text` printed."""
        return [output for command, output in self.ran if text in command][-1]

    def _follow(self, page):
        """Yields each command before it runs."""
        first = 0
        for block in blocks(page):
            if block.skipped:
                continue
            if block.title:
                file = self.folder / block.title
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(self._replaced(block.text))
            elif block.language == "sh":
                first = len(self.ran)
                for command in commands(block.text):
                    yield command
                    self._run(command, block.place)
            elif block.language == "text":
                printed = "".join(output for _, output in self.ran[first:])
                _check_shown(self._replaced(block.text), printed, block.place)

    def _replaced(self, text):
        for old, new in self.replace.items():
            text = text.replace(old, str(new))
        return text

    def _run(self, command, place):
        # Output goes to a file: a command that ends in `&` would hold a pipe open.
        with tempfile.NamedTemporaryFile() as state, tempfile.TemporaryFile() as printed:
            script = f"set -ao pipefail; trap 'env -0 > {state.name}' EXIT\n"
            shell = subprocess.Popen(
                ["bash", "-c", script + self._replaced(command)],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            self._groups.append(shell.pid)
            code = shell.wait(self.timeout)
            printed.seek(0)
            output = printed.read().decode()
            variables = os.fsdecode(state.read()).split("\0")[:-1]
        print(f"$ {command}{output}")  # For `pytest -s`, and beside a failure.
        self.ran.append((command, output))
        stated = re.search(r"\s# exit (\d+)", command)
        expected = int(stated[1]) if stated else 0
        assert code == expected, f"{place}: exit {code}, not {expected}, from {command}{output}"
        assert "Traceback (most recent call last)" not in output, f"{place}: {command}{output}"
        self.env = dict(variable.split("=", 1) for variable in variables)
        self.folder = Path(self.env["PWD"])


def _check_shown(shown, printed, place):
    rest = _evened(printed)
    for piece in filter(None, map(_evened, re.split(r"\n|\.\.\.", shown))):
        _, found, rest = rest.partition(piece)
        assert found, f"{place} shows {piece!r}, but the output was:\n{printed}"


def _evened(text):
    return " ".join(_BATCH.sub("-BATCH", text).split())
