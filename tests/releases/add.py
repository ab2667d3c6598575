"""Add a release's fixtures: `python -m tests.releases.add COMMIT`. Needs PostgreSQL."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from pairwise.workers.cluster.local_ray import private_environment
from tests.manual import ROOT
from tests.releases.stores import unpack

_RECORD = "import sys; from tests.releases.record import record; record(*sys.argv[1:])"


def add(commit):
    name = _git("rev-parse", "--short=7", "--verify", f"{commit}^{{commit}}").decode().strip()
    target = Path(__file__).with_name(name)
    if target.exists():
        sys.exit(f"{target} is there already, and a release's fixtures never change.")
    # A batch stores the path of its tournament file, so the folder is the same on every machine.
    with tempfile.TemporaryDirectory(prefix="pairwise-release-", dir="/tmp") as scratch:
        checkout, made = Path(scratch, "checkout"), Path(scratch, "made")
        checkout.mkdir()
        made.mkdir()
        subprocess.run(["tar", "-x"], input=_git("archive", name), cwd=checkout, check=True)
        environment = {key: value for key, value in os.environ.items() if "PAIRWISE" not in key}
        environment |= private_environment()
        environment["PYTHONPATH"] = os.pathsep.join([str(checkout / "src"), str(ROOT)])
        line = [sys.executable, "-c", _RECORD, checkout, made]
        subprocess.run(line, cwd=scratch, env=environment, check=True)
        _refuse_traces_of_this_machine(made)
        shutil.copytree(made, target)
    print(f"Wrote {target}. Commit it.")


def _git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT)


def _refuse_traces_of_this_machine(folder):
    traces = socket.gethostname(), f"{ROOT}/", f"{Path.home()}/", f"{sys.prefix}/", "postgresql://"
    for file in (file for file in folder.rglob("*") if file.is_file()):
        content = unpack(file) if file.suffix == ".gz" else file.read_bytes()
        for trace in traces:
            if re.search(rb"(?<!\w)" + re.escape(trace.encode()) + rb"\b", content):
                sys.exit(f'{file.name} would hold "{trace}", so nothing was written.')


if __name__ == "__main__":
    add(*sys.argv[1:])
