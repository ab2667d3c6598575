"""Provider jobs sign in, and notice a cut prompt, as live calls do."""

import pytest

import pairwise
from pairwise.calls.jobs.tracking import client_for
from pairwise.providers.jobs.client import VendorError
from pairwise.records.settings.models import Model
from tests.batch.test_cut_prompts import NUMBERS, Ollama, judged
from tests.job_server import error
from tests.providers.test_sign_in import counting
from tests.refusing_proxy import refusing_proxy

MODEL = Model(provider="openai", model="m", base_url="https://127.0.0.1:1/v1")


def test_token_that_expires_at_each_step_is_fetched_again_and_buys_nothing_twice(openai):
    server, runs = openai.server, openai.folder / "runs"
    openai.judge["api_key_command"] = counting(runs)
    server.before = lambda step: server.steps.count(step) == 1 and error(401, "It has expired.")
    assert openai.run().status == "trusted"
    assert len(server.jobs) == 1
    assert len(runs.read_text()) > len(set(server.steps)) > 4


def test_verdicts_on_a_prompt_that_was_cut_in_a_job_are_void(openai):
    outputs = {0: "quality 9." + " wordy" * 1200, 3: NUMBERS}
    openai.field({"poor": 2}, tasks=6)
    openai.add("good", 9, lambda n: {"output": outputs.get(n, f"{n}, quality 9")})
    ollama = openai.server.reply = Ollama()
    stopped = openai.run()
    assert (stopped.status, "OLLAMA_CONTEXT_LENGTH" in stopped.reasons[0]) == ("incomplete", True)
    assert "t3" not in judged(openai, stopped.batch)
    ollama.window = 32_768
    result = openai.resume()
    assert (result.status, result.judge.health.habits.tie_rate) == ("trusted", 0)


@pytest.mark.parametrize(
    ("name", "value"), [("SSL_CERT_FILE", "/no/such.pem"), ("HTTPS_PROXY", "socks5://127.0.0.1:1")]
)
def test_variable_that_cannot_be_used_is_named(monkeypatch, name, value):
    monkeypatch.delenv(name.lower(), raising=False)
    monkeypatch.setenv(name, value)
    with pytest.raises(pairwise.InputError, match=name):
        client_for(MODEL)


def test_proxy_that_wants_a_password_is_no_outage_and_creates_no_job(monkeypatch):
    with refusing_proxy(monkeypatch), pytest.raises(VendorError, match="HTTPS_PROXY") as raised:
        client_for(MODEL).check()
    assert (raised.value.passing, raised.value.had_no_effect) == (False, True)
