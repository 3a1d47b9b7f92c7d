"""A context's options, by name."""

from __future__ import annotations

from typing import Any, Mapping, TypedDict

from . import _core
from ._errors import ArgumentError, RangeError


class Options(TypedDict, total=False):
    """The keywords that stand for wick.h's options: `max_steps` for WICK_MAX_STEPS, and so on."""

    threads: int
    seed: int
    optimize: bool
    check_sizes: bool
    max_memory: int
    max_nesting: int
    max_nodes: int
    max_inflated: int
    max_steps: int
    max_milliseconds: int
    max_rank: int


# They are declared in the order of wick_option.
_NUMBERS = {name: number for number, name in enumerate(Options.__annotations__)}


def set_option(context: _core.Context, name: str, value: Any) -> None:
    if name not in _NUMBERS:
        raise ArgumentError(f"there is no option {name!r}; there are {', '.join(_NUMBERS)}")
    try:
        context.set_option(_NUMBERS[name], value)
    except OverflowError:
        raise RangeError(f"expected {name} to fit in 64 bits, but got {value}") from None
    except TypeError:
        raise ArgumentError(f"expected {name} to be an int, but got {value!r}") from None


def new_context(options: Mapping[str, Any]) -> _core.Context:
    context = _core.Context()
    for name, value in options.items():
        set_option(context, name, value)
    return context


def isa() -> str:
    """The instruction set that the kernels use, such as "avx2"."""
    return _core.Context().isa()
