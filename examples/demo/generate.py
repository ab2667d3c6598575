"""Write the demo's outputs again: python examples/demo/generate.py"""

import json
from pathlib import Path

from pairwise.providers.local.model import Generation, LocalModel
from pairwise.records.settings.models import Prompt

HERE = Path(__file__).parent
SYSTEM = "Answer in one short sentence."
MAX_TOKENS = 32


def write_outputs(model: LocalModel, path: Path) -> None:
    rows = []
    for line in (HERE / "tasks.jsonl").read_text(encoding="utf-8").splitlines():
        task = json.loads(line)
        prompt = Prompt(system=SYSTEM, user=task["prompt"])
        reply = model.generate(prompt, max_tokens=MAX_TOKENS, temperature=0, seed=0)
        if not isinstance(reply, Generation):
            raise SystemExit(f"{task['id']}: {reply.detail}")
        rows.append(json.dumps({"task_id": task["id"], "output": reply.text}) + "\n")
    path.write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    for size in "135M", "360M", "1.7B":
        name = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
        write_outputs(LocalModel(name), HERE / f"smollm2-{size.lower()}.jsonl")
