"""Loading models, and what wick does with one. A submodule or method stands for its whole model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core
from ._content import Source, content_of
from ._errors import ArgumentError, NotFoundError, UnsupportedError
from ._modules import Loaded, Method, Module
from ._options import Options, new_context, set_option
from ._stored import part

if TYPE_CHECKING:
    from typing_extensions import Unpack


def load(
    source: Source,
    map_location: object = None,
    _extra_files: dict[str, Any] | None = None,
    *,
    mmap: bool = False,
    **options: Unpack[Options],
) -> Module:
    """Loads a TorchScript, mobile or torch.export file from a path, bytes or a binary file.

    The first three arguments are those of `torch.jit.load`. With `mmap`, the file is mapped instead
    of read, and must not change while the model is in use.
    """
    if map_location is not None and str(map_location) != "cpu":
        raise UnsupportedError(f"wick runs on the CPU, not on {map_location}")
    with content_of(source, mmap) as content:
        handle = _core.load_model(new_context(options), content)
    for name in _extra_files or ():
        try:
            _extra_files[name] = handle.extra_file(name)  # type: ignore[index]
        except NotFoundError:
            continue  # PyTorch leaves it as it is
    return Module(Loaded(handle, options), "")


def _loaded(model: Module | Method) -> Loaded:
    if not isinstance(model, (Module, Method)):
        raise ArgumentError(f"expected what wick.load gives, but got {type(model).__name__}")
    return model._wick_loaded


def clone(model: Module, **options: Unpack[Options]) -> Module:
    """A model with its own copy of the present state, which shares code and weights with this one.

    The two can run at once. It has the same options, but for those given.
    """
    return part(_loaded(model).clone(options), model._wick_path)


def set_options(model: Module | Method, **options: Unpack[Options]) -> None:
    """Changes options that `load` takes."""
    loaded = _loaded(model)
    for name, value in options.items():
        set_option(loaded.handle.context(), name, value)
        loaded.options[name] = int(value)  # type: ignore[call-overload]


def prepare(method: Module | Method, /, *args: Any, **kwargs: Any) -> None:
    """Makes the first call with arguments like these as quick as later ones.

    The model's state and the arguments stay as they were. With no arguments, it only compiles.
    """
    _loaded(method)
    _core.prepare(method, args, kwargs)


def cancel(model: Module | Method) -> None:
    """From another thread, ends the call that the model is running with a CancelledError."""
    _loaded(model).handle.context().cancel()


def reset(model: Module | Method) -> None:
    """Undoes what calls have changed. Assigned attributes and loaded weights stay."""
    _loaded(model).handle.reset()


class State:
    """What `save_state` gives."""

    def __init__(self, handle: _core.Handle) -> None:
        self._wick_handle = handle


def save_state(model: Module | Method) -> State:
    """Records all that calls can change. Unchanged weights are not copied."""
    return State(_loaded(model).handle.save_state())


def restore_state(model: Module | Method, state: State) -> None:
    """Returns a model to a state that was saved from it, any number of times."""
    _loaded(model).handle.restore_state(state)


def describe(model: Module | Method) -> dict[str, Any]:
    """Its format, methods, tensors and operators, as `wick inspect --json` gives them."""
    return _loaded(model).handle.describe()


def bundled_inputs(model: Module | Method) -> list[dict[str, Any]]:
    """The sample calls that the file carries, each with "method", "args" and "kwargs"."""
    return _loaded(model).handle.bundled_inputs()
