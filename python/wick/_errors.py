"""One exception for each wick_status."""

from __future__ import annotations


class Error(RuntimeError):
    """Any failure of wick's. The model stays usable."""


class OutOfMemoryError(Error, MemoryError):
    """The system refused memory or threads."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class FormatError(Error, ValueError):
    """A file is damaged, or is not what the function takes."""


class UnsupportedError(Error, NotImplementedError):
    """Valid, but beyond this build: an operator, a dtype, a version."""


class ArgumentError(Error, TypeError):
    """A wrong kind of value, dtype or number of arguments."""


class ShapeError(Error, ValueError):
    """Sizes that don't fit."""


class RangeError(Error, ValueError):
    """A value or an index out of range."""


class NotFoundError(Error, LookupError):
    """No such method, file or key."""


class ModelError(Error):
    """The model's own code raised an exception."""


class LimitError(Error):
    """One of the `max_` options was reached."""


class CancelledError(Error):
    """`wick.cancel` ended the call."""


class WickWarning(UserWarning):
    """From a model, or from wick about what it left out."""


BY_STATUS: dict[int, type[Error]] = {
    1: OutOfMemoryError,
    2: FileError,
    3: FormatError,
    4: UnsupportedError,
    5: ArgumentError,
    6: ShapeError,
    7: RangeError,
    8: NotFoundError,
    9: ModelError,
    10: LimitError,
    11: CancelledError,
}
