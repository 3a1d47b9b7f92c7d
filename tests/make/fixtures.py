"""Writes the cases in tests/cases/, each with PyTorch's answers.

A case is NAME.model, and NAME.calls: a torch.save dict with the tolerances and the calls, which
tests/api/test_cases.c makes in order on one loaded instance. The scripts beside this one are run by
hand, with PyTorch, and their output is committed so that the tests need neither.
"""

import copy
import io
import sys
import warnings
import zipfile
from pathlib import Path

import torch

TESTS = Path(__file__).resolve().parents[1]
LOCAL_FOLDERS = (str(TESTS.parent), sys.prefix, str(Path.home()) + "/")
warnings.simplefilter("ignore")
torch.set_num_threads(1)
torch.manual_seed(0)


def call(*args, method="forward", fails_with=(), **kwargs):
    """With `fails_with`, PyTorch must raise, and wick's message must hold each of those words."""
    return {"method": method, "args": args, "kwargs": kwargs, "fails_with": list(fails_with)}


def _masked(content):
    """Overwrites local folders with as many underscores, which keeps every offset valid."""
    for folder in LOCAL_FOLDERS:
        content = content.replace(folder.encode(), b"_" * len(folder))
    return content


def without_local_paths(content):
    """A saved file less its debug records and this machine's folders. Entries stay aligned."""
    if not content.startswith(b"PK"):
        return _masked(content)
    cleaned = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(cleaned, "w") as target:
        for entry in source.infolist():
            if "debug" in entry.filename.rsplit("/", 1)[-1] and entry.filename.endswith("pkl"):
                continue
            kept = zipfile.ZipInfo(entry.filename)
            if entry.filename.endswith((".py", ".json")):
                kept.compress_type = zipfile.ZIP_DEFLATED
            else:
                padding = -(cleaned.tell() + 30 + len(entry.filename.encode()) + 4) % 16
                kept.extra = b"FB" + padding.to_bytes(2, "little") + b"Z" * padding
            target.writestr(kept, without_local_paths(source.read(entry)))
    return cleaned.getvalue()


def _load(content):
    """Returns a function from a method's name to that method, on one instance."""
    names = zipfile.ZipFile(io.BytesIO(content)).namelist() if content.startswith(b"PK") else None
    if names is None or any(name.endswith("/bytecode.pkl") for name in names):
        from torch.jit.mobile import _load_for_lite_interpreter

        lite = _load_for_lite_interpreter(io.BytesIO(content))
        return lambda method: lambda *args: lite.run_method(method, *args)
    if any(name.endswith(".json") and "/extra/" not in name for name in names):
        model = torch.export.load(io.BytesIO(content)).module()
    else:
        model = torch.jit.load(io.BytesIO(content))
    return lambda method: model if method == "forward" else getattr(model, method)


def _frozen(value):
    """A copy that later calls can't change, with plain tuples for named ones."""
    if isinstance(value, torch.Tensor):
        return value.detach().clone()
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_frozen(item) for item in value]
    return tuple(_frozen(item) for item in value) if isinstance(value, tuple) else value


def _answers(content, calls):
    method_named = _load(content)
    for number, made in enumerate(copy.deepcopy(calls)):
        try:
            with torch.no_grad():
                result = method_named(made["method"])(*made["args"], **made["kwargs"])
        except Exception:
            if not made["fails_with"]:
                raise
            yield None
        else:
            assert not made["fails_with"], f"PyTorch accepts call {number} ({made['method']})"
            yield _frozen(result)


def write_model(path, model):
    """Saves a module (scripted here if need be), or calls a function that saves to a path."""
    if isinstance(model, torch.nn.Module):
        torch.jit.script(model).save(str(path))
    else:
        model(str(path))
    content = without_local_paths(path.read_bytes())
    path.write_bytes(content)
    return content


def write_case(name, model, calls, atol=1e-5, rtol=1e-4):
    content = write_model(TESTS / "cases" / f"{name}.model", model)
    answered = [dict(made, result=result) for made, result in zip(calls, _answers(content, calls))]
    saved = io.BytesIO()
    torch.save({"atol": float(atol), "rtol": float(rtol), "calls": answered}, saved)
    (TESTS / "cases" / f"{name}.calls").write_bytes(without_local_paths(saved.getvalue()))
