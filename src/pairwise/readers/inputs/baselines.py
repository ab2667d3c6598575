"""The baseline file that `pairwise judge approve` writes."""

from pathlib import Path

from pydantic import ValidationError

from pairwise.errors import InputError
from pairwise.records.versions.history import BaselineFile


def read_baselines(path: Path) -> BaselineFile | None:
    """None before the first approval has written the file."""
    try:
        return BaselineFile.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read: {error}.") from None
    except ValidationError as error:
        raise InputError(
            f"{path} is not a baseline file: {error.errors()[0]['msg']}.\n"
            "Restore it from version control, or delete it and run `pairwise judge approve`."
        ) from None
