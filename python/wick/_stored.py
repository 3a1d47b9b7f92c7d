"""What pickles call. They are a stored format, so these names and their arguments never change."""

from __future__ import annotations

import collections
import functools
import keyword
from typing import TYPE_CHECKING, Any

from . import _core
from ._content import copy_of
from ._errors import UnsupportedError
from ._options import new_context

if TYPE_CHECKING:
    from ._modules import Loaded

VERSION = 1


def model(version: int, *content: Any) -> Loaded:
    """Version 1 holds what wick_serialize wrote, and a dict of options."""
    from ._modules import Loaded

    if version != VERSION:
        raise UnsupportedError(
            f"the model was pickled in version {version} of the format, and wick "
            f"{_core.VERSION} reads version {VERSION}; install a later release"
        )
    serialized, options = content
    return Loaded(_core.deserialize(new_context(options), copy_of(serialized)), options)


def part(loaded: Loaded, path: str) -> Any:
    """A submodule or method, by its dotted path; the module itself by an empty one."""
    from ._modules import Module

    return functools.reduce(getattr, path.split(".") if path else (), Module(loaded, ""))


def named_tuple(name: str, fields: tuple[str, ...], items: tuple[Any, ...]) -> Any:
    return tuple_class(name, fields)(*items)


@functools.lru_cache(maxsize=None)
def tuple_class(name: str, fields: tuple[str, ...]) -> Any:
    """The class of a model's named tuple, whose instances can be pickled."""
    short = name.rpartition(".")[2]
    make: Any = collections.namedtuple
    is_usable = short.isidentifier() and not keyword.iskeyword(short)
    made = make(short if is_usable else "NamedTuple", fields, rename=True)
    made.__reduce__ = lambda self: (named_tuple, (name, fields, tuple(self)))
    return made
