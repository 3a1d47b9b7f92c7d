"""Times exported recurrent layers against their TorchScript twins, both in wick.

Run it with a Python that has PyTorch: python bench/exported.py build/wick
The ratio is the time of the exported file over the faster twin.
"""

from __future__ import annotations

from pathlib import Path

import torch
from models import build
from twins import SMALLEST, compare
from workloads import HEADLINE, Workload

WORKLOADS = SMALLEST + [workload for workload in HEADLINE if workload.weights == "fp32"]
FILES = ("scripted.pt", "traced.pt", "exported.pt2")


def write(workload: Workload, folder: Path, _wick: Path) -> None:
    model, inputs = build(workload)
    torch.jit.script(model).save(str(folder / FILES[0]))
    torch.jit.trace(model, inputs).save(str(folder / FILES[1]))
    torch.export.save(torch.export.export(model, inputs), folder / FILES[2])
    torch.save([{"method": "forward", "args": inputs, "kwargs": {}}], folder / "calls.pt")


if __name__ == "__main__":
    compare(__doc__, WORKLOADS, FILES[:2], FILES[2:], write)
