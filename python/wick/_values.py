"""wick's values that Python and NumPy have no type for."""

from __future__ import annotations

import io
from typing import Any

import numpy as np

from . import _core
from ._checkpoints import load_checkpoint, save_checkpoint
from ._errors import ArgumentError, NotFoundError


class Tensor:
    """A tensor of a dtype that NumPy lacks: bfloat16, float8, complex32 or a quantized one.

    Models take it, `torch.from_dlpack` shares its memory, and `numpy.asarray` gives a widened copy.
    `stored` is an array of integers over its elements: their bits, or their quantized values.
    """

    def __init__(self, stored: np.ndarray, dtype: str) -> None:
        if dtype not in _core.DTYPE_NAMES or stored.dtype != stored_dtype(dtype):
            raise ArgumentError(f"an array of {stored.dtype} can't hold the elements of {dtype!r}")
        self.stored = stored
        self.dtype = dtype
        #: None, (scale, zero point), or (scales, zero points, axis).
        self.quantizer: tuple[Any, ...] | None = None
        self._wick_handle: _core.Handle | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape

    def numpy(self) -> np.ndarray:
        """A copy in float32, or complex64."""
        if self.quantizer is None:
            wide = "complex64" if self.dtype == "complex32" else "float32"
            return _core.widen(_core.Context(), self, _core.DTYPE_NAMES.index(wide))
        scale, zero_point = (np.asarray(part) for part in self.quantizer[:2])
        if len(self.quantizer) == 3:
            across = (-1,) + (1,) * (self.stored.ndim - 1 - self.quantizer[2])
            scale, zero_point = scale.reshape(across), zero_point.reshape(across)
        return np.asarray((self.stored.astype(np.float64) - zero_point) * scale, np.float32)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError(f"NumPy has no {self.dtype}, so this needs a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.stored.__dlpack__(**options)
        _core.retype(capsule, self.dtype)
        return capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.stored.__dlpack_device__()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_wick_handle": None}

    def __repr__(self) -> str:
        return f"<wick.Tensor {self.dtype}{list(self.shape)}>"


def stored_dtype(name: str) -> np.dtype | None:
    """What holds the elements of a Tensor; None for a dtype that NumPy has."""
    if name.startswith("q"):
        return np.dtype(name[1:])
    size = 1 if name.startswith("float8") else {"bfloat16": 2, "complex32": 4}.get(name)
    return np.dtype(f"u{size}") if size else None


class Object:
    """An instance of one of a model's classes, or a member of its enum.

    Its attributes can be read, and the model that returned it takes it as an argument.
    """

    __slots__ = ("_wick_class", "_wick_handle")

    def __init__(self, handle: _core.Handle, class_name: str) -> None:
        self._wick_handle = handle
        self._wick_class = class_name

    def __getattr__(self, name: str) -> Any:
        if is_reserved(name):
            raise AttributeError(name)
        return read_attribute(self._wick_handle, name)

    def __dir__(self) -> list[str]:
        return [name for name, _ in self._wick_handle.attributes("")]

    def __repr__(self) -> str:
        return f"<wick.Object {self._wick_class}>"


def is_reserved(name: str) -> bool:
    """Libraries probe for special names at any time, also while the model is busy."""
    return name.startswith("_wick_") or (name.startswith("__") and name.endswith("__"))


def read_attribute(owner: _core.Handle, path: str) -> Any:
    try:
        return owner.get(path)
    except NotFoundError as error:
        raise AttributeError(str(error)) from None


class Record:
    """What unpickling would have made by calling `name`, kept as inert data.

    Sets, dtypes, NumPy's values and instances of classes become records. `save_checkpoint` writes
    them back as they were read.
    """

    __slots__ = ("_wick_handle", "name")

    def __init__(self, handle: _core.Handle, name: str) -> None:
        self._wick_handle = handle
        self.name = name

    @property
    def arguments(self) -> Any:
        """What its class or function was given."""
        return self._wick_handle.part(0)

    @property
    def state(self) -> Any:
        """Its attributes, or what `__getstate__` gave."""
        return self._wick_handle.part(1)

    @property
    def items(self) -> list[Any] | None:
        """What was appended to it."""
        return self._wick_handle.part(2)

    @property
    def entries(self) -> dict[Any, Any] | None:
        """What was set in it."""
        return self._wick_handle.part(3)

    def __reduce__(self) -> tuple[Any, ...]:
        file = io.BytesIO()
        save_checkpoint(self, file)
        return load_checkpoint, (file.getvalue(),)

    def __repr__(self) -> str:
        return f"<wick.Record {self.name}>"
