import subprocess
import sys
import tarfile
from zipfile import ZipFile

import pytest

import pairwise
from tests.manual import ROOT

PUBLIC = """
agreement approve audit batches calibrate cancel cancel_job compare dry_run edit_promotion export
export_batch gate import_batch import_results label label_summary logs overlap promote promoted
quarantine rank reject rejudge release render resubmit resume review_item review_queue
revised_ranking run sample scorecard show status submit withdraw_promotion Changes GateResult Plan
Progress Ranking Result Scorecard Tournament ConflictError InputError MissingExtraError
NotFoundError PairwiseError StoppedError StoreError
confirm read_label_sheet write_label_sheet People history losses
explain explain_dry_run Explanation job_status
delete prune Deletion
"""


def test_public_names_stay_and_each_resolves():
    assert sorted(pairwise.__all__) == sorted(PUBLIC.split())
    assert all(getattr(pairwise, name).__name__ == name for name in pairwise.__all__)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import pairwise; pairwise.run, pairwise.rank", {"ray", "torch"}),
        ("import pairwise.cli.app", {"ray", "torch", "pydantic", "polars", "numpy", "sqlalchemy"}),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(code, absent):
    line = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()
    assert absent.isdisjoint(loaded)


def test_first_tournament_is_the_demo():
    for file in (ROOT / "src/pairwise/first_tournament").iterdir():
        assert file.read_bytes() == (ROOT / "examples/demo" / file.name).read_bytes()


def test_wheel_and_sdist_hold_real_anchors_though_a_clone_has_a_link(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, capture_output=True, check=True)
    anchors = (ROOT / "anchors/coding.yaml").read_bytes()
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert wheel.read("pairwise/anchors/coding.yaml") == anchors
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        files = {member.name.partition("/")[2]: member for member in sdist}
        assert all(member.isfile() for member in files.values())
        assert sdist.extractfile(files["src/pairwise/anchors/coding.yaml"]).read() == anchors
