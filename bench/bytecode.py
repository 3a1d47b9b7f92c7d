"""Times models as mobile bytecode against the same models as TorchScript, both in wick.

Run it with a Python that has PyTorch: python bench/bytecode.py build/wick
The ratio is the time of the slowest .ptl over the .pt.
"""

from __future__ import annotations

import subprocess
from pathlib import Path

import torch
from models import build, with_its_weights
from twins import SMALLEST, compare
from workloads import HEADLINE, Workload

WORKLOADS = SMALLEST + list(HEADLINE)
FILES = ("script.pt", "v4.ptl", "v8.ptl", "v9.ptl")


def write(workload: Workload, folder: Path, wick: Path) -> None:
    model, inputs = build(workload)
    script, oldest, zipped, flatbuffer = (str(folder / name) for name in FILES)
    scripted = torch.jit.script(with_its_weights(workload, model))
    scripted.save(script)
    scripted._save_for_lite_interpreter(zipped)
    scripted._save_for_lite_interpreter(flatbuffer, _use_flatbuffer=True)
    subprocess.run([wick, "backport", zipped, oldest, "--to", "4"], check=True, capture_output=True)
    torch.save([{"method": "forward", "args": inputs, "kwargs": {}}], folder / "calls.pt")


if __name__ == "__main__":
    compare(__doc__, WORKLOADS, FILES[:1], FILES[1:], write)
