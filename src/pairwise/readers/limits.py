"""How much input pairwise takes. docs/reference/files.md lists these figures."""

MB = 1_000_000

FILE_BYTES = 4000 * MB
RECORD_CHARS = 16 * MB
LOG_SAMPLE = 100 * MB
"""One sample or row of a log that is imported. It holds every event of an agent's run."""
NESTING = 100
COLUMNS = 2000

EXPANSION = 200
"""How many times larger than on disk compressed content may be, once past `FREE_EXPANSION`."""
FREE_EXPANSION = 64 * MB
WORKBOOK_BYTES = 500 * MB
PARQUET_CELLS = 100_000_000

TRIALS = 100

YAML_CHARS = 16 * MB
YAML_VALUES = 100_000
"""Values in a YAML file, counting each alias as all that it stands for."""

FOLDER_BYTES = 200 * MB
"""All workspaces and `files` of a tournament together."""
FOLDER_FILES = 20_000
