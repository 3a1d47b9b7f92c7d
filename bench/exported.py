"""Times exported recurrent layers against their TorchScript twins, both in wick.

Run it with a Python that has PyTorch: python bench/exported.py build/wick
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import torch
from models import build
from workloads import HEADLINE, Workload

# One step of a small layer, where the checks of the inputs weigh most.
SMALLEST = [Workload("step-lstm16", "LSTM", 16, 16, 1), Workload("step-gru16", "GRU", 16, 16, 1)]
WORKLOADS = SMALLEST + [workload for workload in HEADLINE if workload.weights == "fp32"]
FILES = ("scripted.pt", "traced.pt", "exported.pt2")


def write(workload: Workload, folder: Path) -> None:
    model, inputs = build(workload)
    folder.mkdir(parents=True)
    torch.jit.script(model).save(str(folder / FILES[0]))
    torch.jit.trace(model, inputs).save(str(folder / FILES[1]))
    torch.export.save(torch.export.export(model, inputs), folder / FILES[2])
    torch.save([{"method": "forward", "args": inputs, "kwargs": {}}], folder / "calls.pt")


def microseconds(wick: Path, model: Path, seconds: float) -> float:
    calls = model.with_name("calls.pt")
    command = [wick, "bench", model, "--calls", calls, "--seconds", seconds, "--json"]
    return float(json.loads(subprocess.check_output(list(map(str, command))))["min_us"])


def compare(folder: Path, arguments: argparse.Namespace) -> None:
    print("| workload | scripted, µs | traced, µs | exported, µs | exported / the faster twin |")
    print("|---|---:|---:|---:|---:|")
    for workload in WORKLOADS:
        paths = [folder / workload.name / name for name in FILES]
        rounds = [
            [microseconds(arguments.wick, path, arguments.seconds) for path in paths]
            for _ in range(arguments.rounds)
        ]
        best = [min(times) for times in zip(*rounds)]
        figures = " | ".join(f"{time:.2f}" for time in best)
        print(f"| {workload.name} | {figures} | {best[2] / min(best[:2]):.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wick", type=Path, help="the command to time")
    parser.add_argument("--rounds", type=int, default=7, help="turns that each file gets; 7")
    parser.add_argument("--seconds", type=float, default=0.1, help="of each turn; 0.1")
    parser.add_argument("--models", type=Path, help="a folder that keeps the models between runs")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.models or Path(temporary)
        for workload in WORKLOADS:
            if not (folder / workload.name).exists():
                write(workload, folder / workload.name)
        compare(folder, arguments)


if __name__ == "__main__":
    main()
