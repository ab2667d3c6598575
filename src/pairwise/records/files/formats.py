"""What `import` reads and `export` writes. No pydantic here, since `--help` lists these."""

from typing import Literal

ImportFormat = Literal[
    "alpaca-eval",
    "arena-hard",
    "mt-bench",
    "promptfoo",
    "inspect",
    "openai-batch",
    "swe-bench",
    "tau-bench",
    "llmbar",
]
ExportFormat = Literal["csv", "jsonl", "parquet", "xlsx"]
ExportTable = Literal["rankings", "outcomes", "verdicts", "labels", "battles", "evalica", "tasks"]
