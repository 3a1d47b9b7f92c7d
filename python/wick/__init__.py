"""Runs PyTorch's model files without PyTorch.

model = wick.load("silero_vad.jit")
probability = model(numpy.zeros((1, 512), numpy.float32), 16000)
"""

from . import _bridge, _core
from ._checkpoints import load_checkpoint, save_checkpoint
from ._errors import (
    ArgumentError,
    CancelledError,
    Error,
    FileError,
    FormatError,
    LimitError,
    ModelError,
    NotFoundError,
    OutOfMemoryError,
    RangeError,
    ShapeError,
    UnsupportedError,
    WickWarning,
)
from ._models import (
    State,
    bundled_inputs,
    cancel,
    clone,
    describe,
    load,
    prepare,
    reset,
    restore_state,
    save_state,
    set_options,
)
from ._modules import Method, Module
from ._options import Options, isa
from ._tools import backport, check, convert, trace
from ._values import Object, Record, Tensor

_core.connect(_bridge)

__version__ = _core.VERSION
__all__ = [
    "ArgumentError",
    "CancelledError",
    "Error",
    "FileError",
    "FormatError",
    "LimitError",
    "Method",
    "ModelError",
    "Module",
    "NotFoundError",
    "Object",
    "Options",
    "OutOfMemoryError",
    "RangeError",
    "Record",
    "ShapeError",
    "State",
    "Tensor",
    "UnsupportedError",
    "WickWarning",
    "backport",
    "bundled_inputs",
    "cancel",
    "check",
    "clone",
    "convert",
    "describe",
    "isa",
    "load",
    "load_checkpoint",
    "prepare",
    "reset",
    "restore_state",
    "save_checkpoint",
    "save_state",
    "set_options",
    "trace",
]

# Tracebacks and pickles then name what users import.
for _name in __all__:
    globals()[_name].__module__ = __name__
