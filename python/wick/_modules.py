"""A loaded model as Python sees it: modules, with their methods and attributes."""

from __future__ import annotations

import io
from typing import Any, Iterator, Mapping, NamedTuple

import numpy as np

from . import _core, _stored
from ._errors import NotFoundError, UnsupportedError
from ._options import new_context
from ._values import Object, is_reserved, read_attribute


class Loaded:
    """One model, which its module, submodules and methods share, also when pickled together."""

    def __init__(self, handle: _core.Handle, options: Mapping[str, Any]) -> None:
        self.handle = handle
        self.options = {name: int(value) for name, value in options.items()}

    def clone(self, changed_options: Mapping[str, Any]) -> Loaded:
        options = {**self.options, **changed_options}
        return Loaded(self.handle.clone_into(new_context(options)), options)

    def __deepcopy__(self, memo: Any) -> Loaded:
        return self.clone({})

    def __reduce__(self) -> tuple[Any, ...]:
        file = io.BytesIO()
        _core.serialize(self.handle, file)
        return _stored.model, (_stored.VERSION, file.getvalue(), self.options)


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


class Method(_core.Call):
    """A method of a module. `signature` gives its arguments and result."""

    __slots__ = ("_wick_loaded", "_wick_path", "signature")

    def __new__(cls, loaded: Loaded, path: str, signature: str) -> Method:
        return super().__new__(cls, loaded.handle, path)

    def __init__(self, loaded: Loaded, path: str, signature: str) -> None:
        self._wick_loaded = loaded
        self._wick_path = path
        self.signature = signature

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.part, (self._wick_loaded, self._wick_path)

    def __repr__(self) -> str:
        return f"<wick.Method {self.signature!r}>"


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]
    mismatched_keys: list[str]


class Module(_core.Call):
    """What `wick.load` gives, or a submodule of that. Calling it calls `forward`.

    It has the methods, attributes and submodules that the file has. They come before those below,
    which are PyTorch's; wick's own are functions, such as `wick.reset(model)`.
    """

    _wick_loaded: Loaded
    _wick_path: str
    _wick_names: frozenset[str]

    def __new__(cls, loaded: Loaded, path: str) -> Module:
        return super().__new__(cls, loaded.handle, _joined(path, "forward"))

    def __init__(self, loaded: Loaded, path: str) -> None:
        handle = loaded.handle
        methods = handle.submodule_methods(path) if path else handle.methods()
        names = frozenset(name for name, _ in handle.attributes(path))
        vars(self).update(
            {
                each["name"]: Method(loaded, _joined(path, each["name"]), each["signature"])
                for each in methods
                if each["name"] not in ("__getstate__", "__setstate__")
            },
            _wick_loaded=loaded,
            _wick_path=path,
            _wick_names=names,
        )

    def __getattr__(self, name: str) -> Any:
        if name in _TORCH_METHODS and name not in self._wick_names:
            return _TORCH_METHODS[name].__get__(self)
        if is_reserved(name) or "." in name:
            raise AttributeError(name)
        path = _joined(self._wick_path, name)
        value = read_attribute(self._wick_loaded.handle, path)
        if not isinstance(value, Object):
            return value
        submodule = Module(self._wick_loaded, path)
        vars(submodule)["_wick_handle"] = value._wick_handle  # for passing it to a method
        if "training" in submodule._wick_names or "forward" in vars(submodule):
            vars(self)[name] = submodule  # unlike another object, it stays what it is
            return submodule
        return submodule if _method_names(submodule) else value

    def __setattr__(self, name: str, value: Any) -> None:
        try:
            self._wick_loaded.handle.set(_joined(self._wick_path, name), value)
        except NotFoundError as error:
            raise AttributeError(str(error)) from None

    def __dir__(self) -> list[str]:
        own = (name for name in vars(self) if not name.startswith("_wick_"))
        return sorted({*own, *self._wick_names, *_TORCH_METHODS})

    def __getitem__(self, key: int | str) -> Module:
        """A submodule by position or name, as of a Sequential or a ModuleDict."""
        children = dict(_named_children(self))
        return children[key] if isinstance(key, str) else list(children.values())[key]

    def __len__(self) -> int:
        return sum(1 for _ in _named_children(self))

    def __bool__(self) -> bool:
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.part, (self._wick_loaded, self._wick_path)

    def __repr__(self) -> str:
        return f"<wick.Module with the methods {_method_names(self)}>"


def _method_names(module: Module) -> list[str]:
    return [name for name, value in vars(module).items() if isinstance(value, Method)]


def _named_children(module: Module) -> Iterator[tuple[str, Module]]:
    for name, is_object in module._wick_loaded.handle.attributes(module._wick_path):
        if is_object and getattr(module, name) is vars(module).get(name):
            yield name, vars(module)[name]


def _named_modules(module: Module, prefix: str = "") -> Iterator[tuple[str, Module]]:
    yield prefix, module
    for name, child in _named_children(module):
        yield from _named_modules(child, _joined(prefix, name))


def _train(module: Module, mode: bool = True) -> Module:
    for _, each in _named_modules(module):
        if "training" in each._wick_names and each.training != mode:
            each.training = mode
    return module


def _state_dict(module: Module) -> dict[str, np.ndarray]:
    prefix = _joined(module._wick_path, "")
    tensors = module._wick_loaded.handle.state_dict()
    return {key[len(prefix) :]: value for key, value in tensors.items() if key.startswith(prefix)}


def _load_state_dict(
    module: Module, state_dict: Mapping[str, Any], strict: bool = True
) -> IncompatibleKeys:
    if module._wick_path:
        raise UnsupportedError(
            f"load a state_dict into the whole model: put '{module._wick_path}.' before its keys, "
            "and pass strict=False"
        )
    report = module._wick_loaded.handle.load_state_dict(state_dict, strict) or {}
    return IncompatibleKeys(
        *(report.get(key, []) for key in ("missing", "unexpected", "mismatched"))
    )


# Not in the class, where they would hide a model's attributes of these names.
_TORCH_METHODS: dict[str, Any] = {
    "children": lambda module: (child for _, child in _named_children(module)),
    "eval": lambda module: _train(module, False),
    "load_state_dict": _load_state_dict,
    "modules": lambda module: (each for _, each in _named_modules(module)),
    "named_children": _named_children,
    "named_modules": _named_modules,
    "state_dict": _state_dict,
    "train": _train,
}
