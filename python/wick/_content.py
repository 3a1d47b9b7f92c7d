"""A file's content in memory that Python owns, for wick to load from."""

from __future__ import annotations

import mmap
import os
import stat
from contextlib import contextmanager
from typing import BinaryIO, Iterator, Union

from ._errors import ArgumentError, Error

Path = Union[str, "os.PathLike[str]"]
Source = Union[Path, bytes, bytearray, memoryview, BinaryIO]


def _pages(size: int) -> memoryview:
    """Aligned as a mapped file is, so that no tensor needs a copy."""
    return memoryview(mmap.mmap(-1, max(size, 1), mmap.MAP_PRIVATE))[:size]


def copy_of(data: bytes | bytearray | memoryview) -> memoryview:
    view = memoryview(data).cast("B")
    content = _pages(len(view))
    content[:] = view
    return content


def _read_path(path: Path, mapped: bool) -> memoryview:
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or not status.st_size:
            return copy_of(file.read())
        if mapped:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        content = _pages(status.st_size)
        return content[: file.readinto(content)]


def _read(source: Source, mapped: bool) -> memoryview:
    if isinstance(source, (str, os.PathLike)):
        return _read_path(source, mapped)
    if mapped:
        raise ArgumentError("mmap=True needs a path")
    data = source.read() if hasattr(source, "read") else source
    if not isinstance(data, (bytes, bytearray, memoryview)):
        raise ArgumentError(
            f"expected a path, bytes or a binary file, but got {type(source).__name__}"
        )
    return copy_of(data)


@contextmanager
def content_of(source: Source, mapped: bool) -> Iterator[memoryview]:
    """Errors inside the block name the file."""
    content = _read(source, mapped)
    try:
        yield content
    except Error as error:
        if isinstance(source, (str, os.PathLike)):
            error.args = (f"{os.fsdecode(source)}: {error}",)
        raise
