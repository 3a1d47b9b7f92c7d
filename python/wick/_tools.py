"""The tools that work on model files. An output file appears whole or not at all."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Mapping, Sequence

from . import _core
from ._content import Path
from ._errors import ArgumentError
from ._options import Options, new_context

if TYPE_CHECKING:
    from typing_extensions import Unpack


def backport(
    source: Path,
    target: Path,
    version: int | None = None,
    *,
    for_pytorch: str | None = None,
    **options: Unpack[Options],
) -> None:
    """Writes a .ptl file as an older version of bytecode, from 4 to 8.

    Or name a release, as in `for_pytorch="1.9"`: that picks the version, and fails if the release
    couldn't run the result.
    """
    if (version is None) == (for_pytorch is None):
        raise ArgumentError("give either a version of bytecode or for_pytorch")
    paths = os.fsencode(source), os.fsencode(target)
    _core.backport(new_context(options), *paths, version or 0, for_pytorch)


def convert(
    source: Path, target: Path, *, for_pytorch: str | None = None, **options: Unpack[Options]
) -> None:
    """Writes a model of any format as a .ptl file for that release of PyTorch, or the newest."""
    _core.convert_model(new_context(options), os.fsencode(source), os.fsencode(target), for_pytorch)


def check(
    model: Path, *, for_pytorch: str | None = None, **options: Unpack[Options]
) -> list[dict[str, Any]]:
    """Every reason why wick, or that release's mobile runtime, can't run a model; none if it can.

    Each has a "kind" and a "message".
    """
    return _core.check(new_context(options), os.fsencode(model), for_pytorch)


def trace(
    *models: Path,
    calls: Sequence[Mapping[str, Any]] | None = None,
    output: Path | None = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """What the models need of a selective build; `output` names the YAML file to write.

    Each model is run on its own sample inputs, and on `calls`: dicts with "args", and with "method"
    and "kwargs" where needed.
    """
    paths = tuple(os.fsencode(model) for model in models)
    target = None if output is None else os.fsencode(output)
    return _core.trace(new_context(options), paths, None if calls is None else list(calls), target)
