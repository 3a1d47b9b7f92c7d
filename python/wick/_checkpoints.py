"""Saved values: what torch.save, safetensors and NumPy write."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from . import _core
from ._content import Path, Source, content_of
from ._errors import ArgumentError, RangeError
from ._options import Options, new_context

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FORMATS = {None: 0, "torch": 1, "safetensors": 3, "npy": 4, "npz": 5}  # wick_file_format
_SAVE_PARTIAL = 1


def load_checkpoint(source: Source, *, mmap: bool = False, **options: Unpack[Options]) -> Any:
    """Reads a file of values, recognised by content. Nothing in it is executed.

    Tensors become arrays over the file's content. With `mmap`, they are read when first used, and
    the file must not change meanwhile; writing to them never changes it.
    """
    with content_of(source, mmap) as content:
        return _core.load_values(new_context(options), content)


def save_checkpoint(
    value: Any,
    target: Path | BinaryIO,
    *,
    format: Literal["torch", "safetensors", "npy", "npz"] | None = None,
    strict: bool = True,
) -> None:
    """Writes values as torch.save does, unless `format` or the path's suffix names another format.

    A path gets the whole file or none. Unless `strict`, what the format can't hold is left out with
    a warning.
    """
    if format not in _FORMATS:
        raise RangeError(f"expected torch, safetensors, npy or npz as format, but got {format!r}")
    is_path = isinstance(target, (str, os.PathLike))
    if not is_path and not hasattr(target, "write"):
        raise ArgumentError(f"expected a path or a binary file, but got {type(target).__name__}")
    _core.save_values(
        _core.Context(),
        value,
        os.fsencode(target) if is_path else target,  # type: ignore[arg-type]
        _FORMATS[format],
        0 if strict else _SAVE_PARTIAL,
    )
