import gzip
import json
import random
import string

import pytest

from pairwise.records.inputs.tasks import File, Output
from pairwise.records.settings.verifiers import SecretsVerifier
from pairwise.verifiers.diffs import DiffStats, read_diff
from pairwise.verifiers.secrets import mask_secrets
from pairwise.verifiers.verify import verify
from tests.shared_data import shared_data


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKEN = "ghp_" + noise(36)


def masked(**fields):
    return mask_secrets(Output(task_id="t", **fields))


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("é ", TOKEN, "."),
        ("key=", "AKIA" + noise(16, string.ascii_uppercase), ""),
        ("aws_secret_access_key = ", noise(40), "\n"),
        ('"', "sk-proj-" + noise(74) + "T3BlbkFJ" + noise(74), '"'),
        ("'", "sk-ant-api03-" + noise(95), "'"),
        ('{"a":"x\\n', "hf_" + noise(34), '"}'),
        ("(", "sk_live_" + noise(99), ")"),
        ("Bearer ", f"eyJ{noise(20)}.eyJ{noise(30)}.{noise(43)}", ""),
        ("postgres://app:", "h7!" + noise(9), "@db/app"),
    ],
    ids=lambda value: value[:8],
)
def test_whole_secret_is_masked_and_fails_the_verifier(before, secret, after):
    output = masked(text=before + secret + after)
    assert output.text == f"{before}[masked: {output.secrets[0]}]{after}"
    assert verify(output, [SecretsVerifier()])[0].status == "fail"
    assert mask_secrets(output) == output


@pytest.mark.parametrize(
    "text",
    [
        "ghp_" + "x" * 36,
        "postgres://user:password123@localhost",
        "https://bot:${DEPLOY_TOKEN1}@host",
        "task-" + noise(40),
        "index " + noise(40, "0123456789abcdef"),
        'if pem.startswith("-----BEGIN RSA PRIVATE KEY-----"):\n    load_the_private_key(pem)',
    ],
)
def test_placeholders_and_hashes_are_not_secrets(text):
    assert masked(text=text) == Output(task_id="t", text=text)


def test_every_part_of_an_output_is_masked():
    output = masked(
        text=TOKEN,
        diff=f"+{TOKEN}",
        stderr=TOKEN,
        crash=TOKEN,
        messages=[{"role": "assistant", "content": [{"input": {TOKEN: [TOKEN]}}]}],
        changes={"a.bin": File(content=b"\xff" + TOKEN.encode()), "gone": None},
    )
    assert TOKEN not in repr(output)
    assert output.changes["a.bin"].content == b"\xff[masked: GitHub Token]"


def test_secret_that_the_candidate_only_saw_or_removed_is_masked_but_not_held_against_it():
    output = masked(diff=f" {TOKEN}\n-{TOKEN}\n", messages=[{"role": "tool", "content": TOKEN}])
    assert TOKEN not in repr(output)
    assert verify(output, [SecretsVerifier()])[0].status == "pass"


def test_private_key_is_masked_line_by_line_so_that_its_diff_stays_valid():
    lines = ["-----BEGIN PRIVATE KEY-----", noise(64), noise(12), "-----END PRIVATE KEY-----"]
    output = masked(diff="--- /dev/null\n+++ b/k\n@@ -0,0 +1,4 @@\n+" + "\n+".join(lines) + "\n")
    assert output.secrets == ("Private Key",)
    assert output.diff.count("+[masked: Private Key]\n") == 2
    assert read_diff(output.diff) == DiffStats(1, 4, 0, ("k",))
    assert noise(64) not in masked(text=json.dumps("\n".join(lines[:2]))).text


def test_no_false_alarm_on_real_patches():
    patches = [
        json.loads(row)["model_patch"]
        for path in shared_data("swe_bench_lite").glob("*/*pred*.gz")
        for row in gzip.decompress(path.read_bytes()).splitlines()
    ]
    assert len(patches) > 1000
    assert [patch for patch in patches if masked(diff=patch).diff != patch] == []
