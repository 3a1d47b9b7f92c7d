"""How the cost of opening a file grows when it has ten times the parts, for each format.

    cmake --build build --target load_costs && python bench/scaling.py build/load_costs

It needs PyTorch to write the files, which it keeps in the cache folder. Each figure
is the least of several fresh processes, for the larger file, with its ratio to the smaller one's.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Callable

import numpy as np
import torch

WIDTH = 4
SCRIPTED = ("pt", "ptl", "v9.ptl")
Maker = Callable[[int], torch.nn.Module]


class Steps(torch.nn.Module):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for step in range(self.count // 2):
            x = torch.tanh(x + step)
        return x


class Weights(torch.nn.Module):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.weights = torch.nn.ParameterList(torch.randn(WIDTH) for _ in range(count))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for weight in self.weights:
            x = x * weight
        return x


def layers(count: int) -> torch.nn.Module:
    pairs = ((torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU()) for _ in range(count // 4))
    return torch.nn.Sequential(*(layer for pair in pairs for layer in pair))


def defined(lines: list[str]) -> torch.nn.Module:
    class Defined(torch.jit.ScriptModule):  # a class of its own, since methods go to the class
        pass

    module = Defined()
    module.define("\n".join(lines) + "\n")
    return module


def methods(count: int) -> torch.nn.Module:
    definitions = [f"def step{i}(self, x):\n  return x + {i}" for i in range(count)]
    calls = [f"  x = self.step{i}(x)" for i in range(count)]
    return defined([*definitions, "def forward(self, x):", *calls, "  return x"])


def branches(count: int) -> torch.nn.Module:
    choices = [f"  if x.size(0) > {i}:\n    x = x + {i}" for i in range(count // 4)]
    return defined(["def forward(self, x):", *choices, "  return x"])


MODELS: dict[str, tuple[Maker, tuple[str, ...]]] = {
    "nodes": (Steps, (*SCRIPTED, "pt2")),
    "tensors": (Weights, (*SCRIPTED, "pt2")),
    "layers": (layers, (*SCRIPTED, "pt2")),
    "methods": (methods, SCRIPTED),
    "branches": (branches, SCRIPTED),
    "entries": (lambda _: Steps(2), (*SCRIPTED, "pt2")),
}
CHECKPOINTS = ("pt", "safetensors", "npz")


def write_models(part: str, count: int, stem: Path) -> None:
    make, suffixes = MODELS[part]
    model, example = make(count), (torch.ones(1, WIDTH),)
    extras = {f"note{i}.txt": "text" for i in range(count if part == "entries" else 0)}
    is_script = isinstance(model, torch.jit.ScriptModule)
    script = model if is_script else torch.jit.trace(model, example, check_trace=False)
    script.save(f"{stem}.pt", _extra_files=extras)
    script._save_for_lite_interpreter(f"{stem}.ptl", _extra_files=extras)
    script._save_for_lite_interpreter(f"{stem}.v9.ptl", _extra_files=extras, _use_flatbuffer=True)
    if "pt2" in suffixes:
        torch.export.save(torch.export.export(model, example), f"{stem}.pt2", extra_files=extras)


def write_safetensors(tensors: dict[str, torch.Tensor], path: Path) -> None:
    size = 4 * WIDTH
    entries = {
        name: {"dtype": "F32", "shape": [WIDTH], "data_offsets": [i * size, (i + 1) * size]}
        for i, name in enumerate(tensors)
    }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    content = torch.stack(list(tensors.values())).numpy().tobytes()
    path.write_bytes(len(header).to_bytes(8, "little") + header + content)


def write_checkpoints(_: str, count: int, stem: Path) -> None:
    tensors = {f"layers.{i}.weight": torch.randn(WIDTH) for i in range(count)}
    torch.save(tensors, f"{stem}.pt")
    write_safetensors(tensors, Path(f"{stem}.safetensors"))
    np.savez(f"{stem}.npz", **{name: tensor.numpy() for name, tensor in tensors.items()})


def least_costs(probe: str, kind: str, path: str, turns: int) -> list[float]:
    outputs = (subprocess.check_output([probe, kind, path]) for _ in range(turns))
    return [min(column) for column in zip(*(map(float, text.split()) for text in outputs))]


def rows(probe: str, folder: Path, count: int, turns: int) -> Iterator[list[str]]:
    subjects: list[tuple[str, str, Callable[[str, int, Path], None], tuple[str, ...]]]
    subjects = [(part, "model", write_models, suffixes) for part, (_, suffixes) in MODELS.items()]
    subjects.append(("checkpoint", "values", write_checkpoints, CHECKPOINTS))
    for part, kind, write, suffixes in subjects:
        stems = {size: folder / f"{part}-{size}" for size in (count, 10 * count)}
        for size, stem in stems.items():
            if not all(Path(f"{stem}.{suffix}").exists() for suffix in suffixes):
                write(part, size, stem)
        for suffix in suffixes:
            small, large = (
                least_costs(probe, kind, f"{s}.{suffix}", turns) for s in stems.values()
            )
            cells = [f"{b:.1f} ({b / a:.1f}x)" if b >= 0.1 else "" for a, b in zip(small, large)]
            yield [part, f".{suffix}", *cells[:-1], *[""] * (4 - len(cells)), cells[-1]]


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "wick", "scaling")
    parser = argparse.ArgumentParser(description="Compares files with ten times the parts.")
    parser.add_argument("probe", help="the program load_costs")
    parser.add_argument("--count", type=int, default=400, help="parts of the smaller files")
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    print("| many | file | load, ms | first call, ms | `load_state_dict`, ms | memory, MB |")
    print("|---|---|---|---|---|---|")
    for row in rows(options.probe, cache, options.count, options.turns):
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
