import asyncio
import os
import ssl
import subprocess

import pytest

from pairwise.batch.imported import would_run
from pairwise.errors import InputError
from pairwise.judges.packets import Packets
from pairwise.providers.anthropic import Anthropic
from pairwise.providers.hosted import HostedModel
from pairwise.providers.openai import OpenAI
from pairwise.providers.sign_in import Signer
from pairwise.records.settings.candidates import HttpCandidate
from pairwise.records.settings.judges import Criterion, Judge
from pairwise.records.settings.models import Model, Prompt
from pairwise.records.settings.tournament import Tournament
from pairwise.workers import requirements
from tests.judge_server import JudgeServer, Response
from tests.refusing_proxy import refusing_proxy

KEY, GATEWAY, JWT = "key-0123456789", "gateway-0123456789", "eyJhbGciOi.eyJleHAiOj.c2ln"
ENVIRON = {"K": KEY, "G": f"Bearer {GATEWAY}", "JWT": JWT, "PATH": os.environ["PATH"]}


def model(**settings):
    return Model(**{"provider": "openai", "model": "m", **settings})


def calls(url, count=1, environ=ENVIRON, **settings):
    async def together():
        hosted = HostedModel(model(base_url=url, **settings), environ)
        try:
            return await asyncio.gather(*(hosted.complete(Prompt(user="?")) for _ in range(count)))
        finally:
            await hosted.close()

    return asyncio.run(together())


@pytest.mark.parametrize(
    ("protocol", "host", "settings", "header"),
    [
        (OpenAI, "x.openai.azure.com", {}, {"api-key": KEY}),
        (OpenAI, "x.openai.azure.us", {}, {"api-key": KEY}),
        (Anthropic, "x.services.ai.azure.com", {}, {"x-api-key": KEY}),
        (OpenAI, "x.openai.azure.com", {"api_key_env": "JWT"}, {"authorization": f"Bearer {JWT}"}),
        (OpenAI, "x.openai.azure.com", {"auth": "bearer"}, {"authorization": f"Bearer {KEY}"}),
        (OpenAI, "gateway.example", {"auth": "api-key"}, {"api-key": KEY}),
        (Anthropic, "gateway.example", {}, {"authorization": f"Bearer {KEY}"}),
    ],
)
def test_key_goes_into_the_header_that_auth_or_else_the_host_picks(
    protocol, host, settings, header
):
    async def post(headers):
        return headers

    settings = model(**{"base_url": f"https://{host}/v1", "api_key_env": "K", **settings})
    signer = Signer(settings, ENVIRON, protocol(settings).key_header)
    assert asyncio.run(signer.send(post)) == header


def test_headers_come_from_the_environment_and_are_masked_where_echoed(server):
    server.reply = lambda _: Response({"error": {"message": f"No {GATEWAY} or {KEY}"}}, 401)
    (refusal,) = calls(server.url, api_key_env="K", headers_env={"X-Gateway": "G"})
    assert [seen.headers["x-gateway"] for seen in server.requests] == [f"Bearer {GATEWAY}"]
    assert refusal.remedy == "stop"
    assert "0123456789" not in refusal.model_dump_json()


def accepting(token):
    def reply(seen):
        given = seen.headers["authorization"]
        return "ok" if given == f"Bearer {token}" else Response({"error": f"bad {given}"}, 401)

    return reply


def counting(path):
    """A command that prints token-number-1, then token-number-2, and so on."""
    return ["sh", "-c", 'echo >> "$0"; echo token-number-$(($(wc -l < "$0")))', str(path)]


def test_expired_token_is_fetched_once_for_all_the_calls_that_it_failed(server, tmp_path):
    server.reply = accepting("token-number-2")
    answered = calls(server.url, 8, api_key_command=counting(tmp_path / "runs"))
    assert [exchange.answer for exchange in answered] == ["ok"] * 8
    assert (tmp_path / "runs").read_text() == "\n\n"


def test_tokens_that_are_all_refused_stop_the_run_and_stay_secret(server, tmp_path):
    server.reply = accepting("another")
    (refusal,) = calls(server.url, api_key_command=counting(tmp_path / "runs"))
    assert (refusal.remedy, len(server.requests)) == ("stop", 3)
    assert "token-number" not in refusal.model_dump_json()


def test_token_file_is_read_again(server, tmp_path):
    (file := tmp_path / "token").write_text("\ufeffold-token\r\n")
    server.reply = lambda seen: file.write_text("new-token\n") and accepting("new-token")(seen)
    (exchange,) = calls(server.url, environ={"HOME": str(tmp_path)}, api_key_file="~/token")
    assert exchange.answer == "ok"
    assert server.requests[0].headers["authorization"] == "Bearer old-token"


@pytest.mark.parametrize(
    ("script", "cause"),
    [("echo $K; echo $K >&2; exit 3", "exit status 3"), ("echo token: $K", "not one token")],
)
def test_failing_command_stops_the_run_without_showing_its_output(server, capfd, script, cause):
    (failure,) = calls(server.url, api_key_command=["sh", "-c", script])
    assert (failure.remedy, failure.sent, server.requests) == ("stop", False, [])
    assert cause in failure.answer.detail
    assert KEY not in failure.model_dump_json() + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("settings", "environ", "cause"),
    [
        ({"headers_env": {"X-Team": "TEAM"}}, {}, "TEAM is not set"),
        ({"headers_env": {"X-Team": "TEAM"}}, {"TEAM": "a\r\nb: c"}, "line break"),
        ({"api_key_file": "/no/such/token"}, {}, "No such file"),
        ({"api_key_command": ["az account get-access-token"]}, {}, "each word on its own"),
        ({}, {"SSL_CERT_FILE": "/no/such.pem"}, "SSL_CERT_FILE.*No such file"),
        ({}, {"SSL_CERT_FILE": __file__}, "SSL_CERT_FILE.*no PEM certificate"),
        ({}, {"https_proxy": "ftp://proxy"}, "https_proxy is not the address"),
    ],
)
def test_what_a_machine_lacks_is_named_before_any_call(settings, environ, cause):
    with pytest.raises(InputError, match=cause):
        requirements.server(model(base_url="http://127.0.0.1:1", **settings), environ)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"api_key_env": "K", "api_key_file": "/t"}, "only one of"),
        ({"api_key_file": "token"}, "start its path with"),
        ({"auth": "bearer", "base_url": "http://127.0.0.1:1"}, "no key to send"),
        ({"headers_env": {"X-Key": "sk-the-key"}}, "not its value"),
        ({"headers_env": {"X: y": "K"}}, "no header's name"),
        ({"provider": "local", "headers_env": {"X": "K"}}, "runs the model itself"),
    ],
)
def test_settings_that_cannot_sign_in_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        model(**settings)


def test_certificate_that_is_not_trusted_stops_the_run_and_names_the_variable(
    tmp_path, monkeypatch
):
    pem, key = tmp_path / "server.pem", tmp_path / "server.key"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    files = ["subjectAltName=IP:127.0.0.1", "-out", pem, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    server = JudgeServer(lambda _: "ok")
    server._server.socket = context.wrap_socket(server._server.socket, server_side=True)
    with server:
        (refusal,) = calls(url := server.url.replace("http", "https"))
        assert (refusal.remedy, "SSL_CERT_FILE" in refusal.answer.detail) == ("stop", True)
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert calls(url)[0].answer == "ok"


def test_proxy_that_wants_a_password_stops_the_run(monkeypatch):
    with refusing_proxy(monkeypatch, f"me:{KEY}@"):
        (refusal,) = calls("https://127.0.0.1:1/v1")
    assert (refusal.remedy, "HTTPS_PROXY" in refusal.answer.detail) == ("stop", True)
    assert KEY not in refusal.answer.detail


SIGNED = {"api_key_command": ["get-token"], "auth": "api-key", "headers_env": {"X": "TEAM"}}


def test_signing_in_changes_no_version_and_folding_the_system_message_does():
    def versions(**settings):
        packets = Packets(Judge(provider="openai", model="m", **settings))
        return {packets.version, packets.criterion_version(Criterion(name="c", rubric="r"))}

    assert versions(**SIGNED) == versions() == versions(system_message=True)
    assert versions(system_message=False).isdisjoint(versions())
    unused = {*SIGNED, "api_key_file"}  # They would change the keys of reused outputs.
    assert unused.isdisjoint(HttpCandidate(name="a", url="http://127.0.0.1:1").model_dump())


def test_imported_batch_lists_each_command_file_and_variable_that_signs_in():
    endpoints = [{"name": n, "url": "http://127.0.0.1:1", "api_key_file": "/token"} for n in "ab"]
    judge = {"provider": "openai", "model": "m", **SIGNED}
    tournament = Tournament(
        name="n", tasks="t", anchors="starter", judge=judge, candidates=endpoints
    )
    listed = "\n".join(would_run(tournament))
    assert all(part in listed for part in ("`get-token`", "value of TEAM", "contents of /token"))
