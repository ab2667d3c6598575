"""The exception tree. Every message names the place, the cause and the next step.

PairwiseError
├── InputError            a file, option or argument is wrong; nothing was spent
│   ├── NotFoundError     there is no such batch, pair or judge
│   ├── FieldError        one field of a request to the service is wrong
│   ├── ConflictError     the state does not allow it, or someone else was first
│   └── MissingExtraError an optional dependency is not installed
├── UnavailableError      the service's operator must mend something first
├── StoreError            the store cannot be opened or written
│   └── StoreLostError    it failed under a running batch; this is a StoppedError too
└── StoppedError          work stopped early; what was paid for is stored
"""


class PairwiseError(Exception):
    """Base of every error that pairwise raises on purpose."""


class InputError(PairwiseError):
    """A file, option or argument is wrong."""


class NotFoundError(InputError):
    """There is no such batch, pair or judge."""


class FieldError(InputError):
    """One field of a request is wrong, in a way that its type does not show."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(f"{field}: {message}")
        self.field, self.message = field, message


class ConflictError(InputError):
    """The state of a batch does not allow it, or someone else was first."""


class MissingExtraError(InputError):
    """A feature needs an optional dependency that is not installed."""

    def __init__(self, extra: str, feature: str) -> None:
        super().__init__(
            f"{feature} needs the `{extra}` extra.\n"
            f'In a clone of pairwise, run: pip install ".[{extra}]"'
        )


class UnavailableError(PairwiseError):
    """The service cannot do this until its operator mends something."""


class StoreError(PairwiseError):
    """The store cannot be opened or written."""


class StoppedError(PairwiseError):
    """Work stopped early: an outage, a bad key, a spent budget or Ctrl-C."""


class StoreLostError(StoreError, StoppedError):
    """The store failed under a running batch, which can be resumed once it is back."""


def cause_of(error: BaseException) -> str:
    """A message for any exception, those that nobody foresaw included."""
    if isinstance(error, PairwiseError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    return f"{type(error).__name__}: {str(error)[:1000]}".removesuffix(": ")
