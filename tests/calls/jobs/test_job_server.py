"""The vendors' own SDKs work against the test server, and accept each response as valid."""

import json

BODY = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}]}
STRICT = {"api_key": "test", "max_retries": 0, "_strict_response_validation": True}


def test_openai_sdk_runs_lists_cancels_and_deletes(server):
    import openai

    line = {"method": "POST", "url": "/v1/chat/completions", "body": BODY}
    content = "".join(json.dumps(line | {"custom_id": id}) + "\n" for id in "ab").encode()
    with openai.OpenAI(base_url=server.url, **STRICT) as client:
        file = client.files.create(file=("in.jsonl", content), purpose="batch")
        given = {"input_file_id": file.id, "endpoint": line["url"], "completion_window": "24h"}
        made = [client.batches.create(**given, metadata={"n": str(n)}) for n in range(3)]
        assert client.batches.cancel(made[0].id).status == "cancelling"
        cancelled = client.batches.retrieve(made[0].id)
        assert (cancelled.status, cancelled.request_counts.completed) == ("cancelled", 1)
        (result,) = map(json.loads, client.files.content(cancelled.output_file_id).iter_lines())
        assert (result["custom_id"], result["response"]["status_code"]) == ("a", 200)
        assert "batch_cancelled" in client.files.content(cancelled.error_file_id).text
        assert [job.metadata["n"] for job in client.batches.list()] == ["2", "1", "0"]
        assert [each.id for each in client.files.list(purpose="batch")] == [file.id]
        assert client.files.delete(file.id).deleted


def test_anthropic_sdk_runs_lists_cancels_and_deletes(server):
    import anthropic

    with anthropic.Anthropic(base_url=server.url.removesuffix("/v1"), **STRICT) as client:
        batches, requests = (
            client.messages.batches,
            [{"custom_id": i, "params": BODY} for i in "ab"],
        )
        made = [batches.create(requests=requests) for _ in range(3)]
        assert (made[0].request_counts.processing, made[0].results_url) == (2, None)
        assert batches.cancel(made[0].id).processing_status == "canceling"
        assert batches.retrieve(made[0].id).processing_status == "ended"
        results = {line.custom_id: line.result for line in batches.results(made[0].id)}
        assert (results["a"].message.usage.service_tier, results["b"].type) == ("batch", "canceled")
        assert [job.id for job in batches.list()] == [job.id for job in reversed(made)]
        assert batches.delete(made[0].id).id == made[0].id
