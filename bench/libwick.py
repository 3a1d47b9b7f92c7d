"""Just enough of wick.h to call a model from Python, as the peers are called."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

THREADS_OPTION = 0
FLOAT32 = 6


class Value(ctypes.Structure):
    _fields_ = (("tag", c_int64), ("content", c_int64))


class View(ctypes.Structure):
    _fields_ = (
        ("data", POINTER(ctypes.c_float)),
        ("count", c_size_t),
        ("dtype", c_int),
        ("rank", c_size_t),
        ("sizes", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
    )


class Context:
    def __init__(self, library: Path, threads: int) -> None:
        self.api = ctypes.CDLL(str(library))
        self.api.wick_ctx_new.restype = c_void_p
        self.api.wick_item.restype = Value
        for name in ("wick_error", "wick_isa", "wick_version"):
            getattr(self.api, name).restype = c_char_p
        self.handle = c_void_p(self.api.wick_ctx_new(None))
        self.check(self.api.wick_set_option(self.handle, THREADS_OPTION, c_int64(threads)))

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(self.api.wick_error(self.handle).decode())

    def version(self) -> str:
        return f"{self.api.wick_version().decode()} ({self.api.wick_isa(self.handle).decode()})"

    def make(self, function: str, *arguments: object) -> Value:
        value = Value()
        self.check(getattr(self.api, function)(self.handle, *arguments, byref(value)))
        return value

    def wrap(self, array: np.ndarray) -> Value:
        data, rank = c_void_p(array.ctypes.data), c_size_t(array.ndim)
        return self.make("wick_tensor_wrap", data, FLOAT32, rank, array.ctypes.shape_as(c_int64))

    def read(self, tensor: Value) -> np.ndarray:
        view = View()
        self.check(self.api.wick_tensor_read(self.handle, tensor, FLOAT32, byref(view)))
        return np.ctypeslib.as_array(view.data, view.sizes[: view.rank]).copy()


class Model:
    """A model's `forward`, bound to its inputs. It returns a tuple of float tensors."""

    def __init__(self, context: Context, path: Path, inputs: list[np.ndarray]) -> None:
        self.context = context
        self.inputs = inputs  # wick borrows their memory
        self.result = Value()
        model = context.make("wick_load", bytes(path))
        values = (Value * len(inputs))(*map(context.wrap, inputs))
        self.arguments = (model, b"forward", c_size_t(len(inputs)), values, byref(self.result))

    def __call__(self) -> None:
        context = self.context
        context.api.wick_release(context.handle, self.result)
        context.check(context.api.wick_call(context.handle, *self.arguments))

    def outputs(self) -> list[np.ndarray]:
        self()
        api = self.context.api
        items = (
            api.wick_item(self.result, c_size_t(i)) for i in range(api.wick_length(self.result))
        )
        return [self.context.read(item) for item in items]
