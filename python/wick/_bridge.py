"""What _core calls for all that is rare, or easier said in Python."""

from __future__ import annotations

import re
import sys
import warnings
from typing import Any, Callable, Mapping

import numpy as np

from . import _core, _stored
from ._errors import BY_STATUS, ArgumentError, Error, WickWarning
from ._values import Object, Record, Tensor
from ._values import stored_dtype as stored_dtype

NDARRAY = np.ndarray
_NUMPY_CORE = "numpy.core" if np.__version__.startswith("1.") else "numpy._core"
NUMPY_API = sys.modules[f"{_NUMPY_CORE}._multiarray_umath"]._ARRAY_API
DTYPES = tuple(
    np.dtype(name) if name and stored_dtype(name) is None else None for name in _core.DTYPE_NAMES
)
DTYPE_CODES = {dtype: code for code, dtype in enumerate(DTYPES) if dtype is not None}

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


def _printable(text: str | bytes) -> str:
    """A file's text must not reach a terminal as commands."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return _CONTROLS.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def error(status: int, message: str) -> Error:
    return BY_STATUS.get(status, Error)(_printable(message))


def show(text: bytes) -> None:
    print(_printable(text))


def warn(text: bytes) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(_printable(text), WickWarning, stacklevel=level)


# ---- From wick ----


def big_int(digits: bytes) -> int:
    return int.from_bytes(digits, "little", signed=True)


def tuple_class(name: bytes, fields: list[str]) -> Any:
    return _stored.tuple_class(_printable(name), tuple(fields))


def wrap_tensor(stored: np.ndarray, dtype: str, quantizer: Any, handle: _core.Handle) -> Tensor:
    tensor = Tensor(stored, dtype)
    if quantizer is not None:
        tensor.quantizer, tensor._wick_handle = quantizer, handle
    return tensor


def wrap_object(handle: _core.Handle, name: bytes) -> Object:
    return Object(handle, _printable(name))


def wrap_record(handle: _core.Handle, name: bytes) -> Record:
    return Record(handle, _printable(name))


# ---- To wick ----

WriteBacks = list[Callable[[], None]]


def _array_stand_in(array: np.ndarray, write_backs: WriteBacks) -> Any:
    """For an array that wick can't use as it lies. What the model writes is copied back."""
    name, native = array.dtype.name, array.dtype.newbyteorder("=")
    if name in _core.DTYPE_NAMES and (stored := stored_dtype(name)) is not None:  # ml_dtypes
        return Tensor(array.view(stored), name)
    if native not in DTYPE_CODES:
        raise ArgumentError(f"expected an array of numbers or bools, but got one of {array.dtype}")
    copy = np.array(array, native, order="C")
    if array.flags.writeable:
        before = copy.tobytes()

        def write_back() -> None:
            if copy.tobytes() != before:
                array[...] = copy

        write_backs.append(write_back)
    return copy


def _capsule_of(value: Any) -> Any:
    try:
        try:
            return value.__dlpack__(max_version=(1, 1))
        except TypeError:
            return value.__dlpack__()
    except (BufferError, RuntimeError) as refusal:
        raise ArgumentError(f"the {type(value).__name__} can't be shared: {refusal}") from refusal


def _tensor_stand_in(tensor: Tensor, write_backs: WriteBacks) -> Any:
    stored = tensor.stored
    if not stored.flags.writeable:  # an older NumPy doesn't export these
        stored = stored.copy()
    elif not stored.flags.aligned or min(stored.strides, default=0) < 0:
        stored = _array_stand_in(stored, write_backs)
    return _capsule_of(Tensor(stored, tensor.dtype))


def _torch_stand_in(torch: Any, value: Any) -> Any:
    if isinstance(value, torch.dtype):
        name = str(value).removeprefix("torch.")
        if name not in _core.DTYPE_NAMES:
            raise ArgumentError(f"wick has no dtype {name}")
        return _core.DTYPE_NAMES.index(name)
    if isinstance(value, torch.device):
        return str(value)
    return _capsule_of(value.detach().resolve_conj().resolve_neg())


def stand_in(value: Any, write_backs: WriteBacks) -> Any:
    """Something nearer to what _core converts itself."""
    if type(value) is np.ndarray:
        return _array_stand_in(value, write_backs)
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, (np.bool_, np.number)) and value.dtype in DTYPE_CODES:
        return value.item()
    torch = sys.modules.get("torch")
    if torch and isinstance(value, (torch.Tensor, torch.dtype, torch.device)):
        return _torch_stand_in(torch, value)
    if (handle := getattr(value, "_wick_handle", None)) is not None:
        return handle
    if isinstance(value, Tensor):
        return _tensor_stand_in(value, write_backs)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    is_dtype = isinstance(value, np.dtype) or (
        isinstance(value, type) and issubclass(value, np.generic)
    )
    if is_dtype and np.dtype(value) in DTYPE_CODES:
        return DTYPE_CODES[np.dtype(value)]
    if hasattr(value, "__dlpack__") and not isinstance(value, type):
        return _capsule_of(value)
    try:
        return np.asarray(memoryview(value))
    except (TypeError, ValueError):
        raise ArgumentError(
            f"wick has no value for a {type(value).__name__}; it takes arrays, numbers, strings, "
            "None, and lists, tuples and dicts of those"
        ) from None
