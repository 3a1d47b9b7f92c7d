"""Times models as mobile bytecode against the same models as TorchScript, both in wick.

Run it with a Python that has PyTorch: python bench/bytecode.py build/wick
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import torch
from exported import SMALLEST
from models import build
from workloads import HEADLINE, Workload

WORKLOADS = SMALLEST + list(HEADLINE)
FILES = ("script.pt", "v4.ptl", "v8.ptl", "v9.ptl")


def write(workload: Workload, folder: Path, wick: Path) -> None:
    model, inputs = build(workload)
    script, oldest, zipped, flatbuffer = (str(folder / name) for name in FILES)
    folder.mkdir(parents=True)
    scripted = torch.jit.script(model)
    scripted.save(script)
    scripted._save_for_lite_interpreter(zipped)
    scripted._save_for_lite_interpreter(flatbuffer, _use_flatbuffer=True)
    subprocess.run([wick, "backport", zipped, oldest, "--to", "4"], check=True, capture_output=True)
    torch.save([{"method": "forward", "args": inputs, "kwargs": {}}], folder / "calls.pt")


def microseconds(wick: Path, model: Path, seconds: float) -> float:
    """The fastest call, since other work on the machine moves the median by more than 5%."""
    calls = model.with_name("calls.pt")
    command = [wick, "bench", model, "--calls", calls, "--seconds", seconds, "--json"]
    return float(json.loads(subprocess.check_output(list(map(str, command))))["min_us"])


def compare(folder: Path, arguments: argparse.Namespace) -> None:
    print(f"| workload | {' | '.join(f'{name}, µs' for name in FILES)} | slowest .ptl / .pt |")
    print("|---|" + "---:|" * (len(FILES) + 1))
    for workload in WORKLOADS:
        paths = [folder / workload.name / name for name in FILES]
        rounds = [
            [microseconds(arguments.wick, path, arguments.seconds) for path in paths]
            for _ in range(arguments.rounds)
        ]
        best = [min(times) for times in zip(*rounds)]
        figures = " | ".join(f"{time:.2f}" for time in best)
        print(f"| {workload.name} | {figures} | {max(best[1:]) / best[0]:.2f} |", flush=True)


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
                write(workload, folder / workload.name, arguments.wick)
        compare(folder, arguments)


if __name__ == "__main__":
    main()
