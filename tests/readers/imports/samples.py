"""Small files in each tool's format, written from its documentation."""

import json
import struct
import zlib

import pyarrow as pa

from tests.readers.projects import write


def request(id, prompt):
    return {"custom_id": id, "body": {"messages": [{"role": "user", "content": prompt}]}}


def reply(id, model, text, ending="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": ending}
    body = {"model": model, "choices": [choice]}
    return {"custom_id": id, "response": {"status_code": 200, "body": body}, "error": None}


def inspect_sample(id, text, **more):
    output = {"choices": [{"message": {"role": "assistant", "content": text}}]}
    return {"id": id, "epoch": 1, "input": f"Question {id}", "output": output, **more}


def inspect_log(model, samples):
    header = {"version": 2, "status": "success", "eval": {"task": "quiz", "model": model}}
    return header | {"samples": samples}


def promptfoo_row(provider, test, output, **more):
    return {
        "provider": {"id": provider, "label": ""},
        "prompt": {"raw": f"Translate {test}", "label": "Translate {{word}}"},
        "vars": {"word": test, "expected": "SECRET"},
        "testIdx": test,
        "response": {"output": output},
        "success": True,
        **more,
    }


def zstandard_archive(path, log):
    """An Inspect archive whose members have two Zstandard frames each."""
    members = {"header.json": {key: value for key, value in log.items() if key != "samples"}}
    members |= {f"samples/{s['id']}_epoch_1.json": s for s in log["samples"]}
    body = directory = b""
    for name, value in members.items():
        content = json.dumps(value).encode()
        packed = b"".join(pa.compress(p, "zstd", asbytes=True) for p in (content[:9], content[9:]))
        sizes = zlib.crc32(content), len(packed), len(content), len(name), 0
        fields = struct.pack("<5H3L2H", 63, 0, 93, 0, 33, *sizes)
        place = struct.pack("<3H2L", 0, 0, 0, 0, len(body))
        directory += b"PK\1\2\x3f\0" + fields + place + name.encode()
        body += b"PK\3\4" + fields + name.encode() + packed
    end = struct.pack("<4H2LH", 0, 0, len(members), len(members), len(directory), len(body), 0)
    return write(path, body + directory + b"PK\5\6" + end)


MODELS = "one", "two"
TOOLS = {
    "alpaca-eval": {
        f"{m}.json": [{"instruction": "Hi?", "output": m, "generator": m}] for m in MODELS
    },
    "arena-hard": {
        "question.jsonl": [{"uid": "u", "prompt": "Hi?"}],
        "answers.jsonl": [
            {"uid": "u", "model": m, "messages": [{"role": "assistant", "content": {"answer": m}}]}
            for m in MODELS
        ],
    },
    "mt-bench": {
        "question.jsonl": [{"question_id": 81, "turns": ["Hi?"]}],
        "answers.jsonl": [
            {"question_id": 81, "model_id": m, "choices": [{"turns": [m]}]} for m in MODELS
        ],
    },
    "promptfoo": {
        "out.json": [
            {"results": {"version": 3, "results": [promptfoo_row(m, 0, m) for m in MODELS]}}
        ]
    },
    "inspect": {
        f"{m}.json": [inspect_log(m, [inspect_sample(1, m, scores={"match": {"value": "C"}})])]
        for m in MODELS
    },
    "openai-batch": {
        "input.jsonl": [request("r", "Hi?")],
        **{f"{m}.jsonl": [reply("r", m, m)] for m in MODELS},
    },
    "swe-bench": {
        "dataset.jsonl": [{"instance_id": "i", "problem_statement": "Hi?"}],
        **{f"{m}/preds.jsonl": [{"instance_id": "i", "model_patch": m}] for m in MODELS},
        **{f"{m}/report.json": [{"resolved_ids": ["i"]}] for m in MODELS},
    },
    "tau-bench": {
        f"{m}.json": [
            {
                "task_id": 0,
                "reward": 1.0,
                "info": {"task": {"instruction": "Hi?"}},
                "traj": [{"role": "assistant", "content": m}],
            }
        ]
        for m in MODELS
    },
}
"""For each tool, the records of each file: two models, which answer one task with their names."""
