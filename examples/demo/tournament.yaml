# Run this with: pairwise run tournament.yaml
# Add --dry-run to check the files and count the calls without asking the judge.
# Paths are relative to this file.
name: demo

# One task a line: {"id": ..., "prompt": ...}. An optional "reference" is shown to the judge.
tasks: tasks.jsonl

# What to rank. Each file has one line a task: {"task_id": ..., "output": ...}.
# These are real answers of three sizes of SmolLM2. The judge never sees the names.
candidates:
  - {name: smollm2-135m, outputs: smollm2-135m.jsonl}
  - {name: smollm2-360m, outputs: smollm2-360m.jsonl}
  - {name: smollm2-1.7b, outputs: smollm2-1.7b.jsonl}
  # Or let pairwise run yours: it gets the task as JSON on stdin and prints its output.
  # - {name: my-agent, command: [python, agent.py], files: [agent.py]}

# This judge runs on your machine and needs no key. Its first run downloads 6.2 GB, and it needs
# 8 GB of memory. It is weak: good for a first look, never for a release decision.
judge:
  provider: local
  model: HuggingFaceTB/SmolLM3-3B

# For real work, replace the judge above with a hosted one.
# judge:
#   provider: openai                    # or anthropic
#   model: your-model
#   api_key_env: OPENAI_API_KEY         # the variable's name, never the key itself
#   base_url: https://api.openai.com/v1 # or any compatible server; leave out for anthropic

# The judge is first tested on mistakes that are planted in these outputs. If it misses them, the
# batch is quarantined and no ranking is published. Anchors, which are pairs whose right answer is
# known, also test it on your own policies: it must be right as often as `min_accuracy`.
# The bundled sets are starter, assistant and coding. Best of all is a file of your own.
# anchors: starter
# calibration: {min_accuracy: 0.9}

# The most that a batch may spend, in judge calls and in US dollars.
# budget: {max_calls: 1000, max_cost: 5}
