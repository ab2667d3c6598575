name: coding-agents
tasks: tasks.jsonl
incumbent: main
candidates:
  - name: main
    command: [python3, agents/main.py]
    files: [agents]
    timeout: 30
  - name: faster
    command: [python3, agents/faster.py]
    files: [agents]
    timeout: 30
verifiers:
  - name: tests
    command: [sh, -c, 'python3 -m unittest "tests.Tests.test_$PAIRWISE_TASK_ID"']
    files: [tests.py]
    timeout: 30
  - max_diff_lines: 10
  - secrets
gates:
  - no_new_failures: secrets
  - pass_rate: not_lower
  - win_rate_above: 40%   # 16 tasks are too few to show this, so it only informs
    inform: true
judge:
  provider: local
  model: HuggingFaceTB/SmolLM3-3B
anchors: starter
