"""Write the demo's outputs again, and count the right ones: python examples/demo/generate.py"""

import json
import re
from pathlib import Path

from pairwise.providers.local.model import Generation, LocalModel
from pairwise.records.inputs.tasks import Turn
from pairwise.records.settings.models import Prompt

HERE = Path(__file__).parent
SYSTEM = "Answer in one or two words."
# The smallest model heeds no instruction to be brief, but it follows examples.
EXAMPLES = {"What do bees make?": "Honey", "Who wrote Hamlet?": "Shakespeare"}
MAX_TOKENS = 8


def answer(model: LocalModel, question: str) -> str:
    history = [
        turn
        for asked, said in EXAMPLES.items()
        for turn in (Turn(role="user", content=asked), Turn(role="assistant", content=said))
    ]
    prompt = Prompt(system=SYSTEM, history=tuple(history), user=question)
    reply = model.generate(prompt, max_tokens=MAX_TOKENS, temperature=0, seed=0)
    if not isinstance(reply, Generation):
        raise SystemExit(reply.detail)
    return reply.text


def is_right(output: str, reference: str) -> bool:
    return bool(re.search(rf"\b{re.escape(reference)}s?\b", output, re.IGNORECASE))


if __name__ == "__main__":
    tasks = [json.loads(line) for line in (HERE / "tasks.jsonl").read_text("utf-8").splitlines()]
    for size in "135M", "360M", "1.7B":
        model = LocalModel(f"HuggingFaceTB/SmolLM2-{size}-Instruct")
        outputs = {task["id"]: answer(model, task["prompt"]) for task in tasks}
        rows = (json.dumps({"task_id": id, "output": text}) + "\n" for id, text in outputs.items())
        (HERE / f"smollm2-{size.lower()}.jsonl").write_text("".join(rows), encoding="utf-8")
        right = sum(is_right(outputs[task["id"]], task["reference"]) for task in tasks)
        print(f"{size}: {right} of {len(tasks)} right")
